"""Questions about a branching process, which are answered from its generating function."""
