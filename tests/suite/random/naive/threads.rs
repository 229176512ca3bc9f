//! Threads within a rank, with every pass listed.

use super::{IDLE, Simulation, those};
use crate::random::program::{Block, Env, Expr, Statement, Team};

pub fn team(env: &Env) -> Team {
    env.team.unwrap_or(Team { threads: 1.0, passes: 1.0, is_in_parallel_loop: false })
}

/// The work of some statements, their time on all threads, and the part that stays on the thread that meets them.
type Seconds = [f64; 3];

fn sum(all: impl Iterator<Item = Seconds>) -> Seconds {
    all.fold([0.0; 3], |sum, next| [0, 1, 2].map(|at| sum[at] + next[at]))
}

fn each_pass(passes: &Expr, env: &Env) -> Vec<Env> {
    (0..passes.at(env) as u32)
        .map(|pass| Env { loops: [&env.loops[..], &[pass.into()]].concat(), ..env.clone() })
        .collect()
}

impl Simulation {
    /// A rank's watts with so many threads in a state, and the others idle.
    pub(super) fn power_of_threads(&self, rank: usize, threads: f64, state: usize, activity: f64) -> f64 {
        let (watts, share) = (self.machine.levels[self.ranks[rank].level].watts, threads / self.machine.threads);
        (share * activity * watts[state] + (1.0 - share) * watts[IDLE]) / self.machine.ranks_per_node as f64
    }

    pub(super) fn parallel(&mut self, statement: &Statement, is_loop: bool, body: &Block, envs: &[Env]) {
        let enter = |env: &Env| {
            let mut team = team(env);
            if !team.is_in_parallel_loop {
                let [work, time, _] = self.seconds(statement, env, false, &mut Vec::new());
                team.threads = if !is_loop {
                    self.machine.threads
                } else if time > 0.0 {
                    work / time
                } else {
                    1.0
                };
                team.is_in_parallel_loop = is_loop;
            }
            Env { team: Some(team), ..env.clone() }
        };
        self.block(body, &envs.iter().map(enter).collect::<Vec<_>>());
    }

    pub(super) fn equal_passes(&mut self, passes: &Expr, body: &Block, envs: &[Env]) {
        let mut entering = those(envs, |env| passes.at(env) > 0.0);
        for env in &mut entering {
            env.team = Some(Team { passes: team(env).passes * passes.at(env), ..team(env) });
            env.loops.push(0.0);
        }
        self.block(body, &entering);
    }

    fn block_seconds(&self, block: &Block, env: &Env, is_shared: bool, passes: &mut Vec<f64>) -> Seconds {
        sum(block.0.iter().map(|statement| self.seconds(statement, env, is_shared, passes)))
    }

    fn seconds(&self, statement: &Statement, env: &Env, is_shared: bool, listed: &mut Vec<f64>) -> Seconds {
        let (machine, threads) = (&self.machine, self.machine.threads);
        match statement {
            Statement::Compute { amount, in_flop, memory, .. } => {
                let rate = if *in_flop { (machine.rate)(self.node(env.world_rank) as f64) } else { 1.0 };
                let bandwidth = machine.memory_bandwidth.min(machine.rank_memory_bandwidth);
                let work = self
                    .with_knee(amount.at(env) / rate, memory.as_ref().map_or(0.0, |bytes| bytes.at(env)) / bandwidth);
                if is_shared { [work, work / threads, 0.0] } else { [work; 3] }
            }
            Statement::If { condition, then, otherwise } => {
                self.block_seconds(if condition.at(env) != 0.0 { then } else { otherwise }, env, is_shared, listed)
            }
            Statement::Loop { passes, body, .. } => {
                sum(each_pass(passes, env).iter().map(|env| self.block_seconds(body, env, is_shared, listed)))
            }
            Statement::Parallel { is_loop: false, body } => self.block_seconds(body, env, true, listed),
            Statement::Parallel { is_loop: true, body } => {
                let Statement::Loop { passes, body, .. } = &body.0[0] else { unreachable!() };
                let (mut own, mut work, mut time) = (Vec::new(), 0.0, 0.0_f64);
                for env in each_pass(passes, env) {
                    let pass = self.block_seconds(body, &env, false, &mut own);
                    own.push(pass[2]);
                    (work, time) = (work + pass[0], time.max(pass[1]));
                }
                own.sort_by(|a, b| b.total_cmp(a));
                let by_rounds = own.iter().zip(1..).map(|(seconds, k)| (f64::from(k) / threads).ceil() * seconds);
                let time = by_rounds.fold(time.max(work / threads), f64::max);
                listed.extend(own);
                [work, time, 0.0]
            }
            _ => unreachable!("it only computes"),
        }
    }
}
