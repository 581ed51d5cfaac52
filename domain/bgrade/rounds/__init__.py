"""The steps of a combat round: declaration, rolling, set selection and resolution."""
