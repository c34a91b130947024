"""Reading answers, their evidence, generator scores and labels."""
