"""Tabular learners whose decisions come from a pool of Grover selections (Rajagopal, §2).

`rules` has the algorithms, and `selection` ties them to the pool. `training` runs an `agent` in `table_loop`
or `env_loop`. `actors` calls a rule one step at a time, for `env_loop` and for users' own loops.
"""
