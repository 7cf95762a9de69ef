"""The interface of the `cross-provider-review` skill's two scripts, on xreview's engine."""
