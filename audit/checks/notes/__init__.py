"""What is wrong in the notes themselves: front matter, age, links and conflicts."""
