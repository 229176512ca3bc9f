//! What holds for every plan of every model.

use superstep_analyzer::power::plan::{
    BaseLevels, Order, Plan, Scope, TaskLevels, TaskSchedule, computations, phases_of,
};
use superstep_analyzer::{Job, Limits, Options, Quota};
use superstep_optimizer::dvfs::{Goal, Objective, Planner, Point, Proof, Terms};

use crate::harness::{is_close, with_job};
use crate::random::{Sample, Style, seeds};

/// Enough for any one simulation of these models, and little enough to keep the searches short.
fn limits() -> Limits<'static> {
    Limits { work: 400_000_000, memory: 1_000_000_000, ..Limits::default() }
}

fn cost(job: Job<'_>, plan: &Plan) -> Point {
    Point::of(&Job { plan: Some(plan), ..job }.predict(&Quota::new(Limits::default(), &|_| {})).unwrap())
}

/// Plans that no search chose, which the bound must hold for too.
fn arbitrary_plans(job: Job<'_>, ranks: usize, seed: u64) -> Vec<Plan> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let own = phases_of(&job.program.graph).iter().map(|_| rng.bool().then(|| rng.u8(..3))).collect();
    let base = [
        BaseLevels::Ranks((0..ranks).map(|_| rng.u8(..3)).collect()),
        BaseLevels::Phases { outside: rng.u8(..3), own },
    ];
    base.into_iter().map(|base| Plan { base, tasks: None, scales_waits: rng.bool() }).collect()
}

/// Gives how the bound was found, and whether the task plan has levels for tasks.
fn check(seed: u64, style: Style) -> (Proof, bool) {
    let mut sample = Sample::new(seed, style);
    // Free switches bring plans close to the bound, where a false one would show.
    sample.machine.switch_time *= f64::from(seed % 5 < 2);
    let text = sample.text();
    with_job(&text, Options::default(), |job, _| {
        let mut planner = Planner::new(job, Terms::default(), limits(), &|_| {})?;
        let baseline = Point::of(&planner.baseline);
        let goal =
            Goal { objective: Objective::Energy, deadline: baseline.time * [1.0, 1.02, 1.1, 1.6][seed as usize % 4] };
        let bound = planner.bound(goal.deadline);
        let plans = Scope::ALL.map(|scope| planner.plan(scope, &goal));
        let unhurried = Job { options: Options { shortcuts: false, ..job.options }, ..job };
        for (scope, trial) in Scope::ALL.into_iter().zip(&plans) {
            let (point, context) =
                (trial.score.mean, format!("seed {seed}, {scope:?}, {:?}, {bound:?}\n{text}", trial.score.mean));
            assert!(scope.includes(trial.plan.scope()), "{context}");
            assert!(point.time <= goal.deadline * (1.0 + 1e-9), "late: {context}");
            assert!(point.energy <= baseline.energy, "dearer than the baseline: {context}");
            assert!(point.energy >= bound.energy, "below the bound: {context}");
            assert!(plans[3].score.mean.energy <= point.energy * (1.0 + 1e-8), "better than the task plan: {context}");
            let again = cost(job, &trial.plan);
            let is_same = is_close(again.time, point.time, 1e-11) && is_close(again.energy, point.energy, 1e-11);
            assert!(is_same, "{again:?} when analyzed again: {context}");
        }
        for plan in arbitrary_plans(job, sample.ranks, seed).iter().chain([&*plans[3].plan]) {
            let (point, simulated) = (cost(job, plan), cost(unhurried, plan));
            let agree = is_close(point.time, simulated.time, 1e-8) && is_close(point.energy, simulated.energy, 1e-8);
            assert!(agree, "seed {seed}: {point:?} with shortcuts, {simulated:?} without, under {plan:?}\n{text}");
            let bound = planner.bound(point.time);
            assert!(point.energy >= bound.energy, "seed {seed}: {point:?} is below {bound:?} under {plan:?}\n{text}");
        }
        Ok((bound.proof, plans[3].plan.tasks.is_some()))
    })
}

#[test]
fn plans_keep_their_deadline_and_lie_between_the_bound_and_the_baseline() {
    let found: Vec<_> =
        seeds(120).map(|seed| check(seed, [Style::Mixed, Style::Mixed, Style::Alike][seed as usize % 3])).collect();
    assert!(found.iter().filter(|(_, has_paces)| *has_paces).count() > found.len() / 10);
}

#[test]
fn so_do_plans_for_long_loops() {
    let found: Vec<_> = seeds(30).map(|seed| check(seed, Style::Looping)).collect();
    assert!(found.iter().any(|(proof, _)| *proof == Proof::Outline));
}

#[test]
fn so_do_plans_for_ranks_with_threads() {
    assert!(seeds(30).filter(|&seed| check(seed, Style::Threaded).1).count() > 2);
}

/// Every list of `length` numbers below `each`.
fn every_list(length: usize, each: usize) -> impl Iterator<Item = Vec<u8>> {
    let digits = move |code: usize| (0..length as u32).map(|at| (code / each.pow(at) % each) as u8).collect();
    (0..each.pow(length as u32)).map(digits)
}

/// Every plan that gives each rank, each phase, or each rank's every `compute` one of the three levels.
fn all_plans(job: Job<'_>, ranks: usize) -> Vec<Plan> {
    let (phases, tasks) = (phases_of(&job.program.graph).len(), computations(&job.program.graph).count());
    let by_phase = every_list(phases + 1, 3)
        .map(|levels| BaseLevels::Phases { outside: levels[0], own: levels[1..].iter().copied().map(Some).collect() });
    let by_task = every_list(ranks * tasks, 3).map(|levels| {
        let ranks = levels.chunks(tasks).map(|own| own.iter().copied().map(TaskLevels::at).collect()).collect();
        Plan { base: BaseLevels::Job(0), tasks: Some(TaskSchedule { order: Order::Text, ranks }), scales_waits: true }
    });
    let by_rank = every_list(ranks, 3).map(BaseLevels::Ranks);
    (0..3).map(BaseLevels::Job).chain(by_rank).chain(by_phase).map(Plan::from).chain(by_task).collect()
}

#[test]
fn under_a_knee_and_activity_plans_lie_within_their_bound_of_brute_force() {
    let is_small = |sample: &Sample| {
        let text = sample.body.to_string();
        let has_both = sample.machine.knee.is_some() && text.contains("activity") && text.contains("memory");
        has_both && text.matches("compute").count() <= 3 && text.len() < 900 && !text.contains("frequency")
    };
    let samples = (0..).map(|seed| (seed, Sample::new(seed, Style::Mixed))).filter(|(_, sample)| is_small(sample));
    let mut tight = 0;
    for (seed, mut sample) in samples.take(seeds(40).count()) {
        sample.ranks = 6 / sample.body.to_string().matches("compute").count().max(2);
        sample.machine.switch_time *= f64::from(seed % 3 == 0);
        let text = sample.text();
        with_job(&text, Options::default(), |job, _| {
            let tried: Vec<_> =
                all_plans(job, sample.ranks).iter().map(|plan| (plan.scope(), cost(job, plan))).collect();
            let mut planner = Planner::new(job, Terms::default(), limits(), &|_| {})?;
            for slowdown in [1.0, 1.05, 1.3, 3.5] {
                let goal = Goal { objective: Objective::Energy, deadline: slowdown * planner.baseline.time };
                let bound = planner.bound(goal.deadline).energy;
                for scope in Scope::ALL {
                    let in_time =
                        tried.iter().filter(|(own, point)| scope.includes(*own) && point.time <= goal.deadline);
                    let best = in_time.map(|(_, point)| point.energy).fold(f64::INFINITY, f64::min);
                    let found = planner.plan(scope, &goal).score.mean.energy;
                    let context = format!("{scope:?} at {slowdown}: {found} J, best {best} J, bound {bound} J\n{text}");
                    assert!(bound <= best && bound <= found, "{context}");
                    // So few ranks are tried in every way.
                    assert!(found <= best * (1.0 + 1e-6) || matches!(scope, Scope::Phase | Scope::Task), "{context}");
                    tight += usize::from(scope == Scope::Task && found <= bound * 1.001);
                }
            }
            Ok(())
        });
    }
    assert!(tight > 30, "only {tight} plans came near their bound");
}

#[test]
fn the_peak_lies_between_the_mean_and_the_ceiling_that_shortcuts_give() {
    for seed in seeds(90) {
        let sample = Sample::new(seed, [Style::Mixed, Style::Alike, Style::Looping][seed as usize % 3]);
        let text = sample.text();
        with_job(&text, Options::default(), |job, quota| {
            for plan in arbitrary_plans(job, sample.ranks, seed).iter().map(Some).chain([None]) {
                let job = Job { plan, ..job };
                let mean = job.predict(quota)?.mean_power().unwrap_or(0.0);
                let (peak, ceiling) = (job.peak_power(None, quota)?.watts, job.peak_power(Some(0.0), quota)?.watts);
                let is_between = mean <= peak * (1.0 + 1e-9) && peak <= ceiling * (1.0 + 1e-9);
                assert!(is_between, "seed {seed}: {mean}, {peak}, {ceiling} under {plan:?}\n{text}");
            }
            Ok(())
        });
    }
}

#[test]
fn a_job_or_rank_plan_costs_what_frequency_statements_do_with_free_switches() {
    let samples = (0..).map(|seed| Sample::new(seed, Style::Mixed));
    for mut sample in samples.filter(|sample| !sample.body.to_string().contains("frequency")).take(seeds(60).count()) {
        sample.machine.switch_time = 0.0;
        let text = sample.text();
        let plan = Plan::from(BaseLevels::Ranks((0..sample.ranks).map(|rank| (rank % 3) as u8).collect()));
        let planned = with_job(&text, Options::default(), |job, _| Ok(cost(job, &plan)));
        let written = text.replace("param extra = 0;", "param extra = 0; frequency 1 GHz * (3 - rank % 3);");
        let written = with_job(&written, Options::default(), |job, quota| job.predict(quota));
        assert!(
            is_close(planned.time, written.time, 1e-9) && is_close(planned.energy, written.energy.unwrap(), 1e-9),
            "{text}"
        );
    }
}

#[test]
fn the_iterative_method_brackets_the_exact_one() {
    let text = "program halo { param p = 30; for step in 0..30 { oblivious superstep {
        compute 1 s * (0.5 + (31 * rank + 17 * step + 5)^3 % 1009 / 2018); send 0 B to (rank + 1) % p; send 0 B to (rank - 1) % p; } } }
        machine m { bsp { l = 10 ms; } frequency 3 GHz { busy = 100 W; idle = 10 W; wait = 20 W; }
        frequency 2 GHz { busy = 55 W; idle = 10 W; wait = 20 W; } }";
    let solve = |work| {
        with_job(text, Options::default(), |job, _| {
            let mut planner = Planner::new(job, Terms::default(), Limits { work, ..limits() }, &|_| {})?;
            let goal = Goal { objective: Objective::Energy, deadline: 1.02 * planner.baseline.time };
            Ok((planner.bound(goal.deadline), planner.plan(Scope::Task, &goal).score.mean.energy))
        })
    };
    let ((exact, best), (near, planned)) = (solve(limits().work), solve(30_000_000));
    assert_eq!((exact.proof, near.proof), (Proof::Exact, Proof::Iterated));
    assert!(is_close(exact.energy, best, 1e-8));
    assert!(
        (0.98 * best..=best).contains(&near.energy) && (best..1.02 * best).contains(&planned),
        "{near:?} {best} {planned}"
    );
}
