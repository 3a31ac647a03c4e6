apiVersion: v2
name: gpumeter
description: What every NVIDIA GPU is doing, for whom, and what it costs
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [gpu, nvidia, prometheus, monitoring]
annotations:
  licenses: Apache-2.0
