"""Circuits whose measurement gives each agent a different target (Rajagopal 2015, Eq. 179–198)."""
