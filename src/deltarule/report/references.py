"""What the parts of the built-in models' names stand for, and the works that may be cited."""

from collections.abc import Iterator

from deltarule.models.catalogue import RATING_MODELS
from deltarule.report.contents import Contents
from deltarule.wording import in_full

BRUCKNER = "Bruckner et al., 2020; published as Bruckner et al., 2025"
MATHYS = "Mathys et al., 2011; Mathys et al., 2014"
UNBOUNDED = "the unbounded update of the volatility level, as in version 8.2 of the HGF Toolbox"
PARTS = {
    "bayes": "the reduced Bayesian learner, whose learning rate follows changepoint probability "
    f"and relative uncertainty (Nassar et al., 2010; {BRUCKNER})",
    "optimal": f"the full Bayesian observer ({BRUCKNER})",
    "fixed-rate": "a delta rule with a constant learning rate",
    "rw1": "a delta rule with one learning rate (Rescorla & Wagner, 1972)",
    "rw2": "a delta rule with separate rates for better and worse outcomes than expected "
    "(Rescorla & Wagner, 1972; Habicht et al., 2022)",
    "q1": "Q-learning, in which each outcome moves its option's value by one learning rate "
    "(Rescorla & Wagner, 1972; Wilson & Collins, 2019)",
    "q2": "Q-learning with separate rates for better and worse outcomes than expected",
    "q-confirmatory": "Q-learning with separate rates for outcomes, obtained or forgone, that "
    "confirm and disconfirm the choice (Palminteri et al., 2017)",
    "win-stay": "a learner that values only the chosen option after a win, and only the others "
    "after a loss (after Wilson & Collins, 2019)",
    "hidden-state": "a Bayesian learner that infers which one option is the good one, and expects "
    "that to change (after Hampton et al., 2006)",
    "pearce-hall": "a delta rule whose rate follows a running average of the size of its "
    "prediction errors (after Pearce & Hall, 1980)",
    "kalman": "a Kalman filter, which expects the mean to drift at a steady pace (Kalman, 1960)",
    "vkf": "the volatile Kalman filter, which also learns the pace of the mean's drift (Piray & "
    "Daw, 2020)",
    "vkf-binary": "the volatile Kalman filter for binary outcomes (Piray & Daw, 2020)",
    "hgf2": f"the two-level hierarchical Gaussian filter for binary outcomes ({MATHYS})",
    "hgf3": f"the three-level hierarchical Gaussian filter for binary outcomes ({MATHYS}), with "
    f"{UNBOUNDED}",
    "hgf3-classic": f"the three-level hierarchical Gaussian filter for binary outcomes ({MATHYS}), "
    "with the classic update, under which parameters that gave a precision of zero or less had a "
    "likelihood of zero",
    "hgf-continuous": f"the hierarchical Gaussian filter for continuous outcomes ({MATHYS}), with "
    f"one volatility level, stated for a scale of width 1, and {UNBOUNDED}",
    "optimal-binary": "the full Bayesian observer of a probability that now and then jumps, on "
    "those of 20 evenly spaced probabilities that could be reported (Foucault & Meyniel, 2024)",
    "confidence": "a second observation: a Gaussian rating of confidence that is linear in the "
    "logarithm of the SD of the learner's belief, centred on its mean over the participant's "
    "rated trials",
    "softmax": "a softmax of the values of the options on offer, times an inverse temperature",
    "sticky": "a softmax of the values with a bonus for the last choice",
    "kernel": "a softmax of the values with a bonus for a running average of earlier choices, the "
    "choice kernel (Wilson & Collins, 2019)",
    "perseveration": "a response rule that sometimes repeats the last prediction",
    "satisficing": "a response rule that stops short of the intended position by a tolerance",
    "prior": "a free initial belief",
    "floor": "a free chance of rating anywhere on the scale",
}

OF_PARAMETERS = {
    "marker_weight": "In {}, each trial's belief started from the participant's last prediction, "
    "with the weight marker_weight, and from the learner's own belief with the rest. The published "
    "learners are those with a weight of 0.",
    "exploration_bonus": "In {}, each option had a learner of its own. One whose outcome was not "
    "shown took only its prediction step.",
}
"""What a built-in learner with this parameter does, which its name does not say."""

REFERENCES = {
    "Bruckner et al., 2020": "Bruckner, R., Nassar, M. R., Li, S.-C., & Eppinger, B. (2020). "
    "Differences in adaptive learning across the lifespan are driven by satisficing. Preprint, "
    "since retitled. PsyArXiv. https://psyarxiv.com/nh9bq",
    "Bruckner et al., 2025": "Bruckner, R., Nassar, M. R., Li, S.-C., & Eppinger, B. (2025). "
    "Differences in learning across the lifespan emerge via resource-rational computations. "
    "Psychological Review. https://doi.org/10.1037/rev0000526",
    "Chung et al., 2013": "Chung, Y., Rabe-Hesketh, S., Dorie, V., Gelman, A., & Liu, J. (2013). A "
    "nondegenerate penalized likelihood estimator for variance parameters in multilevel models. "
    "Psychometrika, 78(4), 685–709.",
    "Daw et al., 2006": "Daw, N. D., O'Doherty, J. P., Dayan, P., Seymour, B., & Dolan, R. J. "
    "(2006). Cortical substrates for exploratory decisions in humans. Nature, 441(7095), 876–879.",
    "Firth, 1993": "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, "
    "80(1), 27–38.",
    "Foucault & Meyniel, 2024": "Foucault, C., & Meyniel, F. (2024). Two determinants of dynamic "
    "adaptive learning for magnitudes and probabilities. Open Mind. "
    "https://doi.org/10.1162/opmi_a_00139",
    "Habicht et al., 2022": "Habicht, J., Bowler, A., Moses-Payne, M. E., & Hauser, T. U. (2022). "
    "Children are full of optimism, but those rose-tinted glasses are fading—Reduced learning "
    "from negative outcomes drives hyperoptimism in children. Journal of Experimental Psychology: "
    "General, 151(8), 1843–1853.",
    "Hampton et al., 2006": "Hampton, A. N., Bossaerts, P., & O'Doherty, J. P. (2006). The role of "
    "the ventromedial prefrontal cortex in abstract state-based inference during decision making "
    "in humans. Journal of Neuroscience, 26(32), 8360–8367.",
    "Hesterberg, 1995": "Hesterberg, T. (1995). Weighted average importance sampling and defensive "
    "mixture distributions. Technometrics, 37(2), 185–194.",
    "Hirsch et al., 1982": "Hirsch, R. M., Slack, J. R., & Smith, R. A. (1982). Techniques of "
    "trend analysis for monthly water quality data. Water Resources Research, 18(1), 107–121.",
    "Hoffman & Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: "
    "Adaptively setting path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning "
    "Research, 15, 1593–1623.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Huys et al., 2011": "Huys, Q. J. M., Cools, R., Gölzer, M., Friedel, E., Heinz, A., Dolan, "
    "R. J., & Dayan, P. (2011). Disentangling the roles of approach, activation and valence in "
    "instrumental and Pavlovian responding. PLoS Computational Biology, 7(4), e1002028.",
    "Kalman, 1960": "Kalman, R. E. (1960). A new approach to linear filtering and prediction "
    "problems. Journal of Basic Engineering, 82(1), 35–45.",
    "Katahira, 2018": "Katahira, K. (2018). The statistical structures of reinforcement learning "
    "with asymmetric value updates. Journal of Mathematical Psychology, 87, 31–45.",
    "Lau & Glimcher, 2005": "Lau, B., & Glimcher, P. W. (2005). Dynamic response-by-response "
    "models of matching behavior in rhesus monkeys. Journal of the Experimental Analysis of "
    "Behavior, 84(3), 555–579.",
    "Louis, 1982": "Louis, T. A. (1982). Finding the observed information matrix when using the EM "
    "algorithm. Journal of the Royal Statistical Society: Series B, 44(2), 226–233.",
    "Mathys et al., 2011": "Mathys, C., Daunizeau, J., Friston, K. J., & Stephan, K. E. (2011). A "
    "Bayesian foundation for individual learning under uncertainty. Frontiers in Human "
    "Neuroscience, 5, 39.",
    "Mathys et al., 2014": "Mathys, C. D., Lomakina, E. I., Daunizeau, J., Iglesias, S., "
    "Brodersen, K. H., Friston, K. J., & Stephan, K. E. (2014). Uncertainty in perception and the "
    "hierarchical Gaussian filter. Frontiers in Human Neuroscience, 8, 825.",
    "McGraw & Wong, 1996": "McGraw, K. O., & Wong, S. P. (1996). Forming inferences about some "
    "intraclass correlation coefficients. Psychological Methods, 1(1), 30–46.",
    "Nassar et al., 2010": "Nassar, M. R., Wilson, R. C., Heasly, B., & Gold, J. I. (2010). An "
    "approximately Bayesian delta-rule model explains the dynamics of belief updating in a "
    "changing environment. Journal of Neuroscience, 30(37), 12366–12378.",
    "Palminteri et al., 2017": "Palminteri, S., Lefebvre, G., Kilford, E. J., & Blakemore, S.-J. "
    "(2017). Confirmation bias in human reinforcement learning: Evidence from counterfactual "
    "feedback processing. PLoS Computational Biology, 13(8), e1005684.",
    "Pearce & Hall, 1980": "Pearce, J. M., & Hall, G. (1980). A model for Pavlovian learning: "
    "Variations in the effectiveness of conditioned but not of unconditioned stimuli. "
    "Psychological Review, 87(6), 532–552.",
    "Piray & Daw, 2020": "Piray, P., & Daw, N. D. (2020). A simple model for learning in volatile "
    "environments. PLoS Computational Biology, 16(7), e1007963.",
    "Pustejovsky & Tipton, 2018": "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods "
    "for cluster-robust variance estimation and hypothesis testing in fixed effects models. "
    "Journal of Business & Economic Statistics, 36(4), 672–683.",
    "Rescorla & Wagner, 1972": "Rescorla, R. A., & Wagner, A. R. (1972). A theory of Pavlovian "
    "conditioning: Variations in the effectiveness of reinforcement and nonreinforcement. In "
    "A. H. Black & W. F. Prokasy (Eds.), Classical conditioning II: Current research and theory "
    "(pp. 64–99). Appleton-Century-Crofts.",
    "Rigoux et al., 2014": "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). "
    "Bayesian model selection for group studies—Revisited. NeuroImage, 84, 971–985.",
    "Schwarz, 1978": "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of "
    "Statistics, 6(2), 461–464.",
    "Sen, 1968": "Sen, P. K. (1968). Estimates of the regression coefficient based on Kendall's "
    "tau. Journal of the American Statistical Association, 63(324), 1379–1389.",
    "Stephan et al., 2009": "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, "
    "K. J. (2009). Bayesian model selection for group studies. NeuroImage, 46(4), 1004–1017.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model "
    "evaluation using leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), "
    "1413–1432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, "
    "P.-C. (2021). Rank-normalization, folding, and localization: An improved R-hat for assessing "
    "convergence of MCMC (with discussion). Bayesian Analysis, 16(2), 667–718.",
    "Wilson & Collins, 2019": "Wilson, R. C., & Collins, A. G. E. (2019). Ten simple rules for the "
    "computational modeling of behavioral data. eLife, 8, e49547.",
    "Zhang, 2012": "Zhang, J.-T. (2012). An approximate Hotelling T2-test for heteroscedastic "
    "one-way MANOVA. Open Journal of Statistics, 2(1), 1–11.",
}


def model_parts(contents: Contents) -> dict[str, str]:
    """The built-in parts in the models' names, each with its meaning.

    One that shares its name with a part of the user's is labelled with the models that have it.
    """
    built_in: dict[str, list[str]] = {}
    namesakes = set()
    for model, kinds in contents.run.get("built_in", {}).items():
        learner, *responses = contents.original(model).split("+")
        own = [name for kind, name in kinds.items() if kind != "learner"]
        for name, is_ours in [(learner, "learner" in kinds), *((n, n in own) for n in responses)]:
            for word in name.split("-") if name in RATING_MODELS else [name]:  # as rw1-floor
                if is_ours:
                    built_in.setdefault(word, []).append(model)
                else:
                    namesakes.add(word)
    return {
        f"{part} (in {in_full(built_in[part])})" if part in namesakes else part: meaning
        for part, meaning in PARTS.items()
        if part in built_in
    }


def unnamed_responses(contents: Contents) -> Iterator[str]:
    """What a model uses whose name gives no response, where that has a description."""
    users: dict[str, list[str]] = {}
    for model, kinds in contents.run.get("built_in", {}).items():
        if "+" not in contents.original(model) and kinds.get("response") in PARTS:
            users.setdefault(kinds["response"], []).append(model)
    for response, models in users.items():
        yield f"The response rule of {in_full(models)} was {PARTS[response]}."


def adaptations(contents: Contents) -> Iterator[str]:
    """How the learners of one stream of outcomes were put to a marker, or to several options."""
    declared, built_in = contents.table("models"), contents.run.get("built_in", {})
    for parameter, sentence in OF_PARAMETERS.items() if len(declared) else ():
        having = declared.loc[declared["parameter"] == parameter, "model"]
        if models := [name for name in having if "learner" in built_in.get(name, ())]:
            yield sentence.format(in_full(models))


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
