"""The study: which reviews could have been skipped? It only ever watches."""
