"""`--records`: AlphaZero learns from recorded games, and then goes on by self-play."""
