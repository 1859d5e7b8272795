"""Teams that cannot communicate (nonlocal games). This is our own addition to the dissertation.

`game` states a problem. `plans`, `seesaw` and `bound` give its three values, and `solution` compares them.
`evidence` judges measured rounds. `learners` holds the agents that `training` lets play.
"""
