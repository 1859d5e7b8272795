"""Learning tasks. Importing this package registers the built-in ones with Gymnasium."""

import gymnasium

BUILT_IN = {"maze": "qagents/Maze-v0", "pursuit": "qagents/Pursuit-v0"}

gymnasium.register(BUILT_IN["maze"], "classical.tasks.maze:MazeEnv", max_episode_steps=8000)
gymnasium.register(BUILT_IN["pursuit"], "classical.tasks.pursuit:PursuitEnv", max_episode_steps=1000)
