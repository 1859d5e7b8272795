"""The command `amplify`: one Grover selection."""
