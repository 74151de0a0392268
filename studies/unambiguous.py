import parser


class Unambiguous(parser.CompoundPCFG):
    class settings_type(parser.CompoundPCFG.settings_type):
        sigma: float = 0.25

    def losses(self, batch, trees):
        power = 1 / (1 - self.settings.sigma)
        scores = (power * each for each in (trees.terms, trees.rules, trees.roots))
        priors = None if trees.span_scores is None else power * trees.span_scores
        sharp = parser.chart.log_partition(*scores, batch.lengths, span_scores=priors)
        # This is 0 if one derivation has all of a sentence's probability, and else more.
        ambiguity = trees.log_partition - sharp / power
        return super().losses(batch, trees) | {"ambiguity": ambiguity}
