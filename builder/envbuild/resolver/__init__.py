"""From a request to a plan, with no network and no engine. `planner.plan_request` is the way in."""
