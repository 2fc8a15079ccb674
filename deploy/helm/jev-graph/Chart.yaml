apiVersion: v2
name: jev-graph
description: The graph service and the explorer of jev-graph
type: application
version: 0.2.0
appVersion: 0.2.0
