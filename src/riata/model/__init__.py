"""What a method is made of, the problem that it poses, and its solutions."""
