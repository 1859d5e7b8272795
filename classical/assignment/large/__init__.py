"""`auto` for thousands of agents. Points here always have three coordinates, so that loops unroll."""
