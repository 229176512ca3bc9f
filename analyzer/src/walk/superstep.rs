//! Supersteps. What a message costs depends on all the others, so the body is first read into a script that holds
//! every message; the script then runs, on this pass and on later ones with the same pattern.

use superstep_core::graph::{self, BlockId, Ending, NodeId, Task};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic};

use super::{Walk, WhatIf};
use crate::base::quota::{Reservation, steps};
use crate::base::ranks::Ranks;
use crate::collective::Message;
use crate::eval::Need;
use crate::exchange::{Barrier, Exchange, Folding, Traffic};
use crate::rules::Factors;
use crate::timeline::Timeline;
use crate::{CostModel, Result};

pub struct Script {
    steps: Vec<Step>,
    /// Absent where nothing is sent and silence is free.
    exchange: Option<Exchange>,
    _memory: Reservation,
}

enum Step {
    Send {
        batch: usize,
    },
    /// A statement with no message in it, and the passes of the loops around it in the superstep.
    Local {
        node: NodeId,
        ranks: Ranks,
        passes: Box<[u64]>,
    },
}

/// A script being written.
struct Draft {
    steps: Vec<Step>,
    traffic: Traffic,
    /// They leave after all their owners' statements.
    gets: Vec<Message>,
    /// How many loops enclose the superstep.
    outer_loops: usize,
    memory: Reservation,
}

impl<T: Timeline> Walk<'_, T> {
    pub(super) fn superstep(&mut self, node: NodeId, ending: Ending, body: BlockId, ranks: &Ranks) -> Result<()> {
        let is_global = ending != Ending::Oblivious;
        let barrier =
            if is_global && self.course.model == CostModel::Bsp { Barrier::Global } else { Barrier::Oblivious };
        self.narrow_if_alike(ranks);
        self.lanes(ranks, true)?;
        let (graph, census) = (self.graph, &self.census);
        // Only what decides who sends what to whom: the script runs the other statements afresh.
        let deciding = graph.within(node).filter(|&inner| census.sends_within(graph, inner));
        let operands = || deciding.flat_map(|inner| graph.operands(inner)).collect();
        let key = self.scripts.key(node, operands, ranks, self.state.is_narrow(), &mut self.evaluator, &self.course)?;
        let script = match self.scripts.get(node, &key) {
            Some(known) => known,
            None => {
                let is_packed = self.course.what_if == Some(WhatIf::Packed(graph[node].span));
                let script = self.write_script(body, barrier, ranks, is_packed)?;
                self.scripts.keep(node, key, script, self.course.quota)
            }
        };
        self.run_script(node, &script, barrier, ranks)?;
        if is_global && barrier == Barrier::Oblivious {
            self.closing_barrier(node, ranks)?;
        }
        Ok(())
    }

    fn write_script(&mut self, body: BlockId, barrier: Barrier, ranks: &Ranks, is_packed: bool) -> Result<Script> {
        let leaders = self.leaders(ranks);
        // Two messages that share a peer on one node need not on another.
        let folding = if is_packed { Folding::No } else { self.folding(&leaders, barrier) };
        let mut draft = self.draft(body, ranks, folding)?;
        if draft.traffic.folding() == Folding::Failed {
            drop(draft);
            draft = self.draft(body, ranks, Folding::No)?;
        }
        if is_packed {
            draft.traffic.pack(self.course.quota)?;
        }
        let Draft { steps, traffic, memory, .. } = draft;
        let is_free = traffic.is_empty() && self.course.model == CostModel::LogGp;
        let exchange =
            (!is_free).then(|| self.exchange(traffic, &leaders, barrier, [Factors::NONE].into())).transpose()?;
        Ok(Script { steps, exchange, _memory: memory })
    }

    fn draft(&mut self, body: BlockId, ranks: &Ranks, folding: Folding) -> Result<Draft> {
        let quota = self.course.quota;
        quota.spend(steps::SETUP)?;
        let mut draft = Draft {
            steps: Vec::new(),
            traffic: Traffic::new(folding, quota)?,
            gets: Vec::new(),
            outer_loops: self.evaluator.passes.len(),
            memory: quota.reserve(size_of::<Script>() + ranks.bytes())?,
        };
        self.draft_block(&mut draft, body, ranks)?;
        let mut gets = std::mem::take(&mut draft.gets);
        quota.spend(steps::ROUTING * gets.len() as u64)?;
        gets.sort_by_key(|sent| (sent.from, sent.to));
        draft.traffic.make_room(gets.len(), quota)?;
        gets.into_iter().for_each(|sent| draft.traffic.push(sent));
        draft.steps.extend(draft.traffic.end_batch(quota)?.map(|batch| Step::Send { batch }));
        Ok(draft)
    }

    fn draft_block(&mut self, draft: &mut Draft, block: BlockId, ranks: &Ranks) -> Result<()> {
        for &node in self.graph.order(block) {
            self.course.quota.spend(steps::STATEMENT)?;
            if draft.traffic.folding() != Folding::Failed {
                self.draft_node(draft, node, ranks).map_err(|error| self.placed(error, node))?;
            }
        }
        Ok(())
    }

    fn draft_node(&mut self, draft: &mut Draft, node: NodeId, ranks: &Ranks) -> Result<()> {
        let quota = self.course.quota;
        self.ledger.site(node).was_reached = true;
        let sends = self.census.sends_within(self.graph, node);
        match &self.graph[node].task {
            Task::Receive => Ok(()),
            Task::Transfer => {
                self.graph.messages(node).try_for_each(|message| self.draft_messages(draft, message, ranks))
            }
            Task::Phase { body, .. } if sends => self.draft_block(draft, *body, ranks),
            Task::Branch(arms) if sends => {
                self.for_each_arm(arms, ranks, |walk, block, ranks| walk.draft_block(draft, block, ranks))
            }
            Task::Loop { passes, body } if sends => self.for_each_leg(*passes, ranks, |walk, ranks, mut passes| {
                passes.try_for_each(|pass| {
                    walk.set_pass(pass);
                    walk.draft_block(draft, *body, ranks)
                })
            }),
            _ => {
                let passes: Box<[u64]> = self.evaluator.passes[draft.outer_loops..].into();

                quota.grow(&mut draft.memory, 2 * size_of::<Step>() + size_of_val(&passes[..]) + ranks.bytes())?;
                if !ranks.is_all() || self.census.may_tell_nodes_apart(self.graph, node) {
                    draft.traffic.forbid_folding();
                }
                draft.steps.push(Step::Local { node, ranks: ranks.clone(), passes });
                Ok(())
            }
        }
    }

    fn draft_messages(&mut self, draft: &mut Draft, message: &graph::Message, ranks: &Ranks) -> Result<()> {
        let (quota, members) = (self.course.quota, ranks.members());
        quota.spend(steps::SETUP + 3 * steps::RANK * ranks.len() as u64)?;
        let _operands = quota.reserve(16 * ranks.len())?;
        draft.traffic.make_room(ranks.len(), quota)?;
        let kept = if message.is_get { Traffic::BYTES_PER_MESSAGE * ranks.len() } else { size_of::<Step>() };
        quota.grow(&mut draft.memory, kept)?;
        let sizes = self.evaluator.evaluate(message.size, members, Need::NotNegative("the size", Dimension::DATA))?;
        let peers = self.evaluator.evaluate(message.peer, members, Need::whole("the peer"))?;
        let grouping = self.grouping();
        for position in 0..members.len() {
            let (rank, peer, size) = (members.at(position), peers.at(position), sizes.at(position));
            let group = self.group(grouping.as_deref(), rank);
            if !(0.0..group.len() as f64).contains(&peer) {
                return Err(self.no_such_peer(message, rank, peer, group.len()));
            }
            let peer = group.at(peer as usize);
            if message.is_get {
                draft.gets.push(Message::new(peer, rank, size));
            } else {
                draft.traffic.push(Message::new(rank, peer, size));
            }
        }
        draft.steps.extend(draft.traffic.end_batch(quota)?.map(|batch| Step::Send { batch }));
        Ok(())
    }

    #[cold]
    fn no_such_peer(&self, message: &graph::Message, rank: u32, peer: f64, size: usize) -> Box<Diagnostic> {
        let own = self.evaluator.groupings.last().map_or(rank, |grouping| grouping.rank_of(rank));
        let verb = if message.is_get { "gets from" } else { "sends to" };
        Diagnostic::error(Code::Value, format!("rank {own} {verb} rank {peer}, but the ranks are 0 to {}", size - 1))
            .label(message.peer.span, self.evaluator.place(message.peer.expr, rank))
            .help("wrap round with `% p`, or leave that rank out with `if`")
            .into()
    }

    fn run_script(&mut self, site: NodeId, script: &Script, barrier: Barrier, ranks: &Ranks) -> Result<()> {
        let Some(exchange) = &script.exchange else {
            return script.steps.iter().try_for_each(|step| self.run_local(step));
        };
        self.begin(site, exchange)?;
        self.mark_settled(ranks)?;
        for step in &script.steps {
            match step {
                Step::Send { batch } => {
                    self.resume(site, ranks)?;
                    exchange.send(self.timeline, &mut self.state, *batch);
                }
                // The sends so far are charged at the level before it.
                Step::Local { node, ranks, .. } if self.census.switches_within(self.graph, *node) => {
                    self.settle(site, ranks)?;
                    self.run_local(step)?;
                    self.mark_settled(ranks)?;
                }
                Step::Local { ranks, .. } => self.apart(ranks, |walk| walk.run_local(step))?,
            }
        }
        self.resume(site, ranks)?;
        self.resting(|walk| {
            if barrier == Barrier::Global {
                walk.gather_groups(ranks)?;
                walk.note_meeting(ranks);
            }
            exchange.close::<T, true>(walk.timeline, &mut walk.state);
            Ok(())
        })?;
        self.settle(site, ranks)
    }

    /// Comes back to the superstep's own work, and to its level.
    fn resume(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        self.timeline.enter(site)?;
        if self.level_due(site).is_some() {
            self.settle(site, ranks)?;
            self.steer(site, ranks)?;
            self.mark_settled(ranks)?;
        }
        Ok(())
    }

    fn run_local(&mut self, step: &Step) -> Result<()> {
        let Step::Local { node, ranks, passes } = step else { return Ok(()) };
        let outer_loops = self.evaluator.passes.len();
        self.evaluator.passes.extend_from_slice(passes);
        let outcome = self.node(*node, ranks);
        self.evaluator.passes.truncate(outer_loops);
        outcome
    }
}
