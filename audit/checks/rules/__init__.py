"""What a reply must not contain: the built-in rules, and those that owners write."""
