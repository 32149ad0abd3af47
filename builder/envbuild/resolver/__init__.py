"""The resolver, which turns options into a plan without using the network. Start at `planner.plan_request`."""
