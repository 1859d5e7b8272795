"""Best responses and Nash equilibria of EWL games: our own addition, which checks Rajagopal, §4.1."""
