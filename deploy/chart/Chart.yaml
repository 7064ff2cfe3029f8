apiVersion: v2
name: refloat
description: Tells a k3s or RKE2 operator why an addon is stuck, and writes the fix
type: application
version: 0.1.0
appVersion: 0.1.0
