"""The methods of the dissertation: the linear iterations of §3.4, and the neural critic of §3.5."""
