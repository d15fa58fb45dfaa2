"""nbgrader's settings for an instructor on the hub."""

c = get_config()
c.ExchangeFactory.release_assignment = "svmlab.grading.exchange.hub_release.ReleaseAssignment"
