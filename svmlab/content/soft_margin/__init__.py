"""The first assignment: five questions on the soft margin."""
