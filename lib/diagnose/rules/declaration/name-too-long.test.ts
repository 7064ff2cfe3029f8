import { installed, named, testRule } from "@/fixtures";
import { nameTooLong } from "./name-too-long";

testRule(nameTooLong, {
  fires: { "51 characters": [named("a".repeat(51)), "51 characters", { subject: "a".repeat(51), fixes: ["rename"] }] },
  silent: { "50 characters": [installed(named("a".repeat(50))), "healthy", { subject: "a".repeat(50) }] },
});
