"""Every tuned number of the default method, with its reason. None depends on a problem's units."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    """Work is counted in operations and never in seconds, so that a seed gives one result."""

    # Plans
    plan_work: float = 2.4e6
    """Guesses times steps times (`step_overhead` + (n + m)²) in one batch, which takes a few seconds."""
    step_overhead: int = 16
    """What a step of a small problem costs in calls, beside its arithmetic."""
    many_steps: int = 200
    """Beyond this many, steps count by their square root. A fast actuator must not leave too few plans."""
    most_guesses: int = 1024
    """Enough for one batch to cover the box of four states roughly."""
    many_guesses: int = 100
    """With fewer, more plans cannot cover the box, and policy iteration must."""
    plans_for_ridges: int = 300
    """With this many, they show where the basins meet, which is worth knowing under any noise."""
    guesses: tuple[int, int] = (256, 4)
    """From the start, whose basin must be found, and from a state of the box, which has neighbours."""
    guess_sizes: tuple[float, float] = (0.003, 0.3)
    """Shares of a control whose effort is all that is at stake. Larger ones end in poor basins."""
    guess_pieces: int = 6
    """A guess changes this often: enough for a swerve and a swing."""
    guess_fineness: float = 0.6
    """Steps can be long while a guess only looks for a basin."""
    shortest_horizon: float = 0.13
    """The least share of the horizon that a guess first solves. Swing-ups need about a quarter."""
    runaway: float = 100
    """A guess that strays by this many half-widths of the box is too unstable to start from."""
    plan_iterations: tuple[int, int, int] = (8, 3, 6)
    """On the short horizon, then on the whole for every guess, and last for the best guess alone."""
    step_sizes: tuple[float, ...] = (1, 0.4, 0.1, 0.02)
    """The line search. Trying all at once costs little more than trying one."""
    damping: tuple[float, float] = (1e-3, 1.0)
    """The least multiple of R added to the curvature, and the first."""
    plan_tolerance: float = 1e-4
    """A plan has converged when it expects to save less than this share of its effort."""
    spacing: float = 1e-3
    """Of central differences, as a share of the box. Single precision leaves four digits."""
    met_rates: float = 0.9
    """Steps resolve this quantile of the rates along the plans."""

    # Critics without a network
    quadratic_tolerance: float = 1e-3
    """Plans whose costates differ less from one model are those of a linear-quadratic problem."""
    riccati_fineness: float = 8
    """It leaves that model's gains within 0.1% of the Riccati solution."""
    stable_step: float = 2
    """In time constants. On an unstable plant whose input is at its limit, a model's gain goes beyond."""
    patch: tuple[float, float] = (0.01, 0.15)
    """A patch reaches between these shares of the region. The first is about a table's cell."""
    poor_over_box: float = 0.01
    """If the median state loses this share, wider patches are tried:"""
    final_patch: tuple[float, float] = (0.1, 0.5)
    """one for this last share of the horizon and this share of the region, and one by agreement."""
    patch_tolerance: float = 1.5
    """A table cannot tell that the quadratic is wrong where they differ by little more than on the plan."""
    table_nodes: tuple[tuple[int, ...], ...] = ((241, 401, 641), (101, 171, 271))
    """For one state and for two. The first resolves strong noise's ridges, and the rest, jumps."""
    grading: float = 1 / 30
    """A graded grid's spacing changes over this share of its nodes, so that differences stay accurate."""
    finest_cell: tuple[float, float] = (0.1, 0.03)
    """Shares of an even cell, and of the noise's spread over the horizon. Finer cells need too many steps."""
    table_steps: tuple[int, int] = (40_000, 8000)
    """The most steps in time of each table. On the first grid they take a few seconds."""
    frames: int = 80
    """Every table is kept at this many times or more. The finest makes a saved policy of 25 MB."""
    table_margins: tuple[float, float] = (0.25, 0.2525)
    """The table reaches these shares of the region past its sides, so that its edges do not disturb it.

    They differ, because on a symmetric grid a start on a ridge would never choose a side.
    """
    faster_in_margin: float = 4
    """A margin ends early where the drift is this many times as fast. A cubic one stays below that."""
    frames_of_jump: int = 2
    """With a jump in the terminal cost, a table stands still over this many last steps."""
    stored_numbers: float = 2e6
    """The size of a first table or a quadratic model, so that a saved policy stays near 10 MB."""

    # The network
    neurons_per_state: int = 10
    """In the first layer. They can give the cost-to-go any shape along one state."""
    first_layer: tuple[int, int] = (64, 256)
    """Its least and greatest width."""
    layers_for_plans: tuple[int, ...] = (48, 32, 32)
    """Later layers. The ridges between basins need depth."""
    layers_for_noise: tuple[int, ...] = (32,)
    """Strong noise smooths the cost-to-go, and a shallow network fits its noisy targets sooner."""
    first_slope: float = 2.5
    """Each first neuron starts as a kink along one state, because costs are often sums over states."""
    first_mixing: float = 0.3
    """The size of its other weights."""
    time_terms: int = 8
    """Polynomials in time, with one more for each radian of the problem's own variation,"""
    most_time_terms: int = 96
    """up to this many."""
    gain_layer: int = 32
    """The first for a B that varies. It is smooth, and seldom depends on more than a few states."""
    gain_components: int = 64
    """At most this many principal components of B are modelled."""

    # Fitting
    batch: int = 256
    """Smaller batches spend their time in calls, and larger ones take fewer steps a second."""
    steps_per_iteration: int = 50
    """Each target is used once or twice."""
    steps_on_paths: int = 100
    """Policy iteration takes more. Few large batches of paths cost far less than many small ones."""
    targets_per_iteration: int = 6400
    """Drawn near plans, which costs almost nothing."""
    learning_rate: float = 0.02
    """SOAP's step in each weight. Half as much again does about as well."""
    refining_rate: float = 0.3
    """Policy iteration takes this share of it after a full fit to plans, so as not to undo that."""
    output_rate: float = 0.3
    """The output layer takes this share of it, because its many weights add up."""
    moment_decays: tuple[float, float] = (0.8, 0.96)
    """Adam's β₁ and β₂. The targets change every few steps, so a short memory does best."""
    steps_per_eigenbasis: int = 20
    """More often is no better. Large matrices wait longer."""
    typical: float = 0.6
    """The quantile of the costates that sets their unit. A mean would follow a stiff corner."""
    axis_floor: float = 0.3
    """Each state's costate counts relative to its typical size, plus this share of the unit."""
    value_weight: float = 2.0
    """Of a value's residual beside the costate's."""
    control_weight: float = 3.0
    """Of the control's. It is the part of the costate whose error costs anything."""
    beyond_limits: float = 0.1
    """The share of a control's error that counts beyond a limit, where it does no harm."""
    outlier_among_plans: float = 1
    """In medians of the residuals. Plans of two basins must not be averaged,"""
    outlier_among_paths: float = 10
    """but noisy paths must be, or they give a bias."""
    wild: float = 300
    """A costate of this many units comes from a path that blew up, or a corner too stiff to follow."""

    # Training
    efforts: tuple[float, ...] = (0.6, 0.6, 1.6)
    """The rounds of imitation, each with more plans. Unless noise is weak, all but the first do harm."""
    path_efforts: tuple[float, ...] = (1, 1, 1.5)
    """The rounds of policy iteration, which is slower, and so is assessed after each."""
    brief_effort: float = 0.08
    """Of imitation under strong noise: enough to hold an unstable system."""
    imitation_iterations: int = 50
    """They bring the start within 0.1% of its plan."""
    policy_iterations: int = 16
    """They bring ten noisy states within 0.1% of the optimum."""
    gain_iterations: int = 20
    """They bring B within a few parts in a thousand."""
    full_effort_states: int = 20
    """With more states, each path holds more targets, and an iteration has fewer paths and steps."""
    reach: float = 0.1
    """Local models are trusted within this share of the region around their plans,"""
    rise: float = 0.1
    """and while their curvature adds less than this share of a typical cost, as beside an obstacle."""
    start_share: float = 0.25
    """Of noisy paths, those from the start. Of the plans' targets, half this share are near its plan."""
    visited_share: float = 0.12
    """Of plans, those that set out at once from where paths later go. The goal is too small to be drawn."""
    late_share: float = 0.25
    """Of plans and paths, those that set out after time 0, so that the box is covered at all times."""
    path_fineness: float = 1.25
    """On coarser steps, two-point increments leave values 1% off."""
    path_steps: int = 28_000
    """Paths times steps in an iteration, about one for each target that its steps will use."""
    paths: tuple[int, int] = (128, 512)
    """The fewest and the most in an iteration."""
    first_steps_again: int = 2
    """With this, values are as good over the box as along the paths."""
    bootstraps: float = 5
    """λ of TD(λ) is such that a costate's path gives way to the critic about this often."""
    weak_noise: float = 0.05
    """Below this share of what is at stake, plans bound the optimum closely."""
    strong_noise: float = 0.3
    """Above this, they mislead."""

    # The actor
    tail: tuple[float, float] = (0.1, 0.002)
    """It is tried if what paths miss their values by, beyond the first share, has a mean above the second."""
    actor_efforts: tuple[float, ...] = (1.2, 2)
    """Its rounds of imitation. The second has plans from its own paths."""
    actor_layers: tuple[int, ...] = (64, 48, 32)
    """Half as wide again does no better."""
    actor_rate: float = 0.5
    """Its share of the learning rate."""
    large_effort: float = 0.9
    """This quantile of the plans' effort sets the size of each input."""
    room: float = 0.2
    """In those sizes, how far a local model's control is trusted. Further off, other limits may bind."""
    past_limits: float = 0.3
    """In those sizes, how far past a limit the wanted control lies, so that small errors leave it there."""
    value_unit: float = 0.5
    """The share of a typical cost above which a value's error counts as relative."""
    actor_value_weight: float = 0.3
    """Of a value's error beside the control's."""
    actor_knee: float = 0.01
    """Below this, an error counts by its square."""

    # The policy gradient
    gradient_tail: float = 0.015
    """It is slow, so it is tried only if an actor's paths still miss their values by this mean share."""
    gradient_iterations: tuple[int, int] = (20, 2600)
    """The most iterations, and the most iterations times steps in time, which take under a minute."""
    gradient_steps: int = 10
    """In an iteration, after which the hard starts have changed."""
    gradient_paths: int = 96
    """In a step. More do no better."""
    gradient_fineness: float = 1.7
    """On coarser steps, the actor learns the integrator's error, which a large terminal weight makes dear."""
    gradient_rate: float = 0.15
    """Its share of the learning rate."""
    candidate_starts: int = 1024
    """Those of an iteration, among which about a hundred are hard."""
    easy_chance: float = 0.03
    """How often an easy one is drawn, beside one that costs several times its value."""
    sensitive: float = 0.9
    """A path whose cost is more sensitive to its start than this quantile counts less."""
    log_offset: float = 0.1
    """This share of a typical cost is added before the logarithm, so that cheap paths do not rule."""
    anchor_paths: int = 192
    """They give two or three anchors for each one at a target."""
    anchor_weight: float = 3
    """With less, the median start loses several tenths of a per cent."""

    # The late actor
    late_starts: tuple[float, ...] = (0.8, 0.93, 0.99)
    """Paths set out from the box at these shares of the horizon, to test late values."""
    late_miss: float = 0.17
    """It is tried if the median one misses its value by this share. It could gain little on less."""
    late_weight: float = 0.1
    """Of that share beside the tail at time 0, which matters more."""
    late_efforts: tuple[float, ...] = (0.6, 1)
    """Its rounds of imitation. Values on a logarithmic scale are smooth, and soon learnt."""
    lateness: float = 3
    """Its plans have this power of a uniform share of the horizon left, because J changes fastest last."""
    ceiling: float = 1
    """It acts where a value's height is this far above the test plans', which is a factor of about three,"""
    early_share: float = 0.3
    """but not in this first share of the horizon, so that it cannot spoil a hard start."""

    # Assessment
    test_states: int = 32
    """Plans from the box that no critic is fitted to. With two states, its corners are added."""
    test_fineness: float = 2.5
    """Costs on such steps are within about 0.1% of their limit."""
    test_paths: int = 256
    """From the start, to compare critics."""
    copies: int = 8
    """Noisy paths from each plan's state."""
    test_work: float = 1e6
    """Paths times steps times (n + 4) in an estimate of the cost or of the excess: under a second."""
    most_test_paths: int = 4096
    """Of a final cost. The excess may use four times as many short ones."""
    test_windows: tuple[float, ...] = (1, 0.25, 0.06)
    """Shares of a whole path, tried in turn until the excess is known well enough. Short ones are quick."""
    sure_excess: float = 0.004
    """A margin of this share of the cost is well enough."""
    winsorised: float = 0.02
    """The share of the excess's terms that is clipped at each end."""
    good: tuple[float, float] = (1e-3, 5e-3)
    """Training stops unless the start, or the median state of the box, surely loses these shares."""
    good_values: float = 0.003
    """A table whose values miss its paths' costs by a larger share is made again on a finer grid."""
    tolerable: tuple[float, float] = (0.02, 0.2)
    """After many plans under weak noise, policy iteration seldom helps. Only these losses call for it."""
    good_after_paths: tuple[float, float] = (5e-3, 0.05)
    """Policy iteration is slow, so only these larger losses make it run again."""
    start_against_box: tuple[float, float] = (0.2, 0.1)
    """Between critics, the box counts a fifth of the start, and its losses level off at a tenth."""
    path_integral_error: float = 0.08
    """Beside a ridge, time steps make the path integral show up to 5% of the cost as excess."""
    worst_excess: float = 0.25
    """A policy that is surely this far from the best known cost is a failure."""
    assessment_runs: float = 24
    """Assessing a critic takes about as long as this many runs of the tracked plans."""

    # Holds
    hold_paths: int = 256
    """Beside four for each state: several for each regressor."""
    hold_nodes: int = 80
    """The most times at which a hold is fitted."""


SETTINGS = AutoSettings()
