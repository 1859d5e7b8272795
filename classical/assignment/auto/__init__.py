"""The method `auto`, our own addition: a classical approximation of the optimal control.

Start at `coordinator`. Tens of agents use `belief_propagation`. Thousands use `sparse_solver`, which runs
`multiscale` (on the kernels of `sinkhorn`) and then `auction`, both over `candidates` found in a `tree`.
When targets move or agents are spare, `rematching` carries an auction from step to step.
"""
