apiVersion: v2
name: jev-graph
description: The graph service and the explorer of jev-graph
type: application
version: 0.1.0
appVersion: 0.1.0
