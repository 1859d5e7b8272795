"""The choice rule and the three coordinators of Rajagopal, §4.3–4.5 (Eq. 171–198)."""
