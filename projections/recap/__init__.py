"""Session recaps: steps -> attempts and hits -> passages -> one document -> five formats."""
