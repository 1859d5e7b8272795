"""Learning tasks. Importing this package registers the built-in ones with Gymnasium."""

import gymnasium
from gymnasium.envs.registration import WrapperSpec

BUILT_IN = {"maze": "qagents/Maze-v0", "pursuit": "qagents/Pursuit-v0"}

gymnasium.register(
    BUILT_IN["maze"],
    "classical.tasks.maze:MazeEnv",
    additional_wrappers=(WrapperSpec("with_step_limit", "classical.tasks.maze:with_step_limit", {}),),
)
gymnasium.register(BUILT_IN["pursuit"], "classical.tasks.pursuit:PursuitEnv", max_episode_steps=1000)
