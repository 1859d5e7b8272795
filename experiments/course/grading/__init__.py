"""The command `course grade`: finds a class's submissions, marks them and keeps the gradebook."""
