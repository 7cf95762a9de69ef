"""What the tests stand on: projects, scripted reviewers and scripted models."""
