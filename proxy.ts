export { frontDoor as proxy } from "@/lib/server/front-door";

export const config = { matcher: "/((?!_next/static/).*)" };
