"""The default method: plans by trajectory optimisation, then a critic that policy iteration improves."""
