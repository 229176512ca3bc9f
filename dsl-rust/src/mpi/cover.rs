//! Which of a program's MPI calls a `cost!` describes already.
//!
//! A `cost!` describes calls that its block makes, itself or through other functions: each of its collectives the
//! nearest one of that kind, and its sends all that are there.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::calls::{Call, SEND, operation_named};
use crate::index::{FunctionId, HintKind, Index, Kind, NodeId};
use crate::reach::Reach;
use superstep_core::{Code, Diagnostic, Sources, Span, limits};

/// No `cost!` spells out more calls than this, and helpers that each call the next twice would have very many.
const MOST_OPEN: usize = 64;

/// The calls that a program reaches. One in a helper may be among both kinds.
#[derive(Default)]
pub struct Cover {
    /// Each with the cost that describes it.
    pub described: BTreeMap<NodeId, Span>,
    pub undescribed: BTreeSet<NodeId>,
}

/// A call that no cost has described so far, with those that other arms make in its place.
#[derive(Clone)]
struct Open {
    calls: Vec<NodeId>,
    operation: &'static str,
    is_in_loop: bool,
    /// The statement that makes it, among those in hand.
    at: usize,
}

/// A statement of a cost that has described no call so far.
struct Offer {
    /// Empty where it is not known what the statement sends.
    operation: &'static str,
    is_in_loop: bool,
    span: Span,
    at: usize,
}

#[derive(Default)]
struct Unmatched {
    calls: Vec<Open>,
    offers: Vec<Offer>,
}

pub struct Matcher<'c> {
    pub index: &'c Index,
    /// That of the written costs alone.
    pub reach: &'c Reach,
    pub sources: &'c Sources,
    pub calls: &'c BTreeMap<NodeId, Call>,
    /// The items of the program's attribute, whose phases a cost may call.
    pub header: &'c [Span],
    /// Whether calls that are left over will be counted. If they are only named, a cost may describe the call beside
    /// it as something else, as sends may a `varcount` gather.
    pub is_strict: bool,
}

struct Walk<'m> {
    matcher: &'m Matcher<'m>,
    functions: HashMap<FunctionId, Vec<Open>>,
    depth: usize,
    cover: Cover,
}

impl Matcher<'_> {
    pub fn cover(&self, program: FunctionId) -> Cover {
        let mut walk = Walk { matcher: self, functions: HashMap::new(), depth: 0, cover: Cover::default() };
        if !self.calls.is_empty() {
            let left = walk.function(program);
            walk.give_up(left);
        }
        walk.cover
    }

    fn offers(&self, span: Span, depth: usize) -> Vec<Offer> {
        let lines = self.sources.text(span).lines().filter_map(|line| line.split("//").next());
        let text = lines.collect::<Vec<_>>().join(" ");
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let statements = text.split([';', '{', '}']).map(str::trim_start);
        let (mut offers, mut is_in_loop) = (Vec::new(), false);
        for (word, rest) in statements.map(|text| text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))) {
            let offer = |operation| Offer { operation, is_in_loop, span, at: 0 };
            let declares = |item: &&Span| {
                self.sources
                    .text(**item)
                    .split(|c| !is_in_word(c))
                    .filter(|word| !word.is_empty())
                    .take(2)
                    .eq(["phase", word])
            };
            match (word, self.header.iter().find(declares)) {
                ("repeat" | "for", _) => is_in_loop = true,
                (_, Some(&phase)) if depth < 4 => offers.extend(self.offers(phase, depth + 1)),
                ("get" | "halo", _) => offers.push(offer(SEND)),
                ("superstep", _) => offers.push(offer("barrier")),
                ("" | "compute" | "if" | "checkpoint" | "frequency", _) => {}
                _ => offers.extend(operation_named(word).or(rest.starts_with('(').then_some("")).map(offer)),
            }
        }
        offers
    }
}

impl Walk<'_> {
    fn give_up(&mut self, calls: Vec<Open>) {
        self.cover.undescribed.extend(calls.into_iter().flat_map(|open| open.calls));
    }

    fn function(&mut self, id: FunctionId) -> Vec<Open> {
        if !self.functions.contains_key(&id) && self.depth < limits::NESTING {
            self.functions.insert(id, Vec::new());
            self.depth += 1;
            let mut calls = self.node(self.matcher.index.functions[id].body).calls;
            self.depth -= 1;
            self.give_up(calls.split_off(calls.len().min(MOST_OPEN)));
            self.functions.insert(id, calls);
        }
        self.functions.get(&id).cloned().unwrap_or_default()
    }

    fn node(&mut self, id: NodeId) -> Unmatched {
        let Matcher { index, reach, sources, calls, .. } = *self.matcher;
        let (node, mut found) = (&index.nodes[id], Unmatched::default());
        let arguments =
            |kind| node.hints.iter().filter(move |hint| hint.kind == Some(kind)).flat_map(|hint| &hint.arguments);
        let is_never_run = arguments(HintKind::When).next().is_some_and(|&text| sources.text(text) == "false");
        let is_branch = matches!(node.kind, Kind::If);
        if node.hint(HintKind::NoCost).or(node.hint(HintKind::Mpi)).is_some() || is_never_run && !is_branch {
            return found;
        }
        for (at, &child) in node.children.iter().enumerate().filter(|&(at, _)| !is_never_run || at != 1) {
            let inner = self.node(child);
            found.calls.extend(inner.calls.into_iter().map(|open| Open { at, ..open }));
            found.offers.extend(inner.offers.into_iter().map(|offer| Offer { at, ..offer }));
        }
        let callees = reach.callees.get(&id).filter(|callees| self.matcher.is_strict || !callees.is_doubtful);
        match (calls.get(&id), &node.kind) {
            (Some(call), _) => {
                found.calls.push(Open { calls: vec![id], operation: call.operation, is_in_loop: false, at: 0 })
            }
            (_, Kind::Cost(text)) => found.offers = self.matcher.offers(*text, 0),
            (_, Kind::If | Kind::Match) => found.calls = join_arms(found.calls),
            (_, Kind::Block(_)) => {
                let is_marked = |at: usize| node.children.get(at).is_some_and(|&other| self.is_marked(other));
                let is_followed = |at: usize| found.calls.iter().any(|open| open.at == at + 1);
                found.offers.retain(|offer| {
                    !is_marked(offer.at + 1) && (is_followed(offer.at) || !is_marked(offer.at.wrapping_sub(1)))
                });
                self.pair(&mut found);
                // A superstep's sends are often written under conditions of their own.
                found.offers.retain(|offer| !self.matcher.is_strict || offer.operation == SEND);
            }
            // What a pass costs is written in it, so a cost outside does not describe it.
            (_, Kind::For(..) | Kind::While(_)) if reach.holds_cost[id] => {
                self.give_up(std::mem::take(&mut found.calls))
            }
            _ => {
                for &function in callees.iter().flat_map(|callees| &callees.functions) {
                    found.calls.extend(self.function(function));
                }
            }
        }
        if matches!(node.kind, Kind::For(..) | Kind::While(_)) {
            found.calls.iter_mut().for_each(|open| open.is_in_loop = true);
            found.offers.iter_mut().for_each(|offer| offer.is_in_loop = true);
        }
        let around: Vec<Offer> = arguments(HintKind::Within).flat_map(|&text| self.matcher.offers(text, 0)).collect();
        if !around.is_empty() {
            found.offers.extend(around);
            self.pair(&mut found);
        }
        found
    }

    /// Whether a statement is marked as the one that the cost beside it describes. A `debug_assert!` has the hint too.
    fn is_marked(&self, id: NodeId) -> bool {
        let node = &self.matcher.index.nodes[id];
        node.hint(HintKind::NoCost).is_some_and(|hint| hint.span != node.span)
    }

    /// Takes out the calls that an offer describes, and the offers that describe one.
    fn pair(&mut self, found: &mut Unmatched) {
        let mut offers = std::mem::take(&mut found.offers);
        offers.retain(|offer| {
            let is_send = offer.operation == SEND;
            let fits = |open: &Open| {
                open.operation.trim_end_matches('v') == offer.operation.trim_end_matches('v')
                    && (is_send || offer.is_in_loop || !open.is_in_loop)
            };
            let distance = |open: &Open| (open.at < offer.at, open.at.abs_diff(offer.at));
            let nearest = (0..found.calls.len())
                .filter(|&at| fits(&found.calls[at]))
                .min_by_key(|&at| distance(&found.calls[at]));
            let Some(nearest) = nearest else { return true };
            let range = if is_send || offer.is_in_loop { 0..found.calls.len() } else { nearest..nearest + 1 };
            self.describe(found.calls.extract_if(range, |open| fits(open)), offer);
            false
        });
        for offer in offers.iter().filter(|_| !self.matcher.is_strict) {
            self.describe(found.calls.extract_if(.., |open| open.at.abs_diff(offer.at) <= 1), offer);
        }
        found.offers = offers;
    }

    fn describe(&mut self, calls: impl Iterator<Item = Open>, offer: &Offer) {
        self.cover.described.extend(calls.flat_map(|open| open.calls).map(|call| (call, offer.span)));
    }
}

/// Only one arm runs, so its first call of a kind stands in place of another's first.
fn join_arms(calls: Vec<Open>) -> Vec<Open> {
    let mut joined: Vec<Open> = Vec::new();
    for open in calls {
        match joined.iter_mut().find(|other| other.operation == open.operation && (1..open.at).contains(&other.at)) {
            Some(other) => {
                other.calls.extend(open.calls);
                other.calls.sort_unstable();
                other.calls.dedup();
                (other.at, other.is_in_loop) = (open.at, other.is_in_loop || open.is_in_loop);
            }
            None => joined.push(open),
        }
    }
    joined
}

impl Cover {
    /// Names the calls that the model leaves out.
    pub fn warning(&self, index: &Index, sources: &Sources, calls: &BTreeMap<NodeId, Call>) -> Option<Diagnostic> {
        let places = self.undescribed.iter().map(|&call| {
            let (file, line) = sources.line(index.nodes[call].span);
            format!("`{}` at {file}:{line}", calls[&call].name)
        });
        let count = match self.undescribed.len() {
            1 => "an MPI call".to_string(),
            count => format!("{count} MPI calls"),
        };
        let message =
            format!("the model leaves out {count} that no cost covers: {}", Vec::from_iter(places).join(", "));
        let help = "add `mpi;` to the program's attribute to count them; or give each a `cost!`, or `#[no_cost]`";
        Some(Diagnostic::warning(Code::Rust, message).at(index.nodes[*self.undescribed.first()?].span).help(help))
    }

    /// A call cannot be both counted and left to a cost, since its function is one phase.
    pub fn conflicts(&self, index: &Index) -> impl Iterator<Item = Diagnostic> {
        self.described.iter().filter(|(call, _)| self.undescribed.contains(call)).map(|(&call, &cost)| {
            Diagnostic::error(
                Code::Rust,
                "this would count a call twice, which is also made where no cost describes it",
            )
            .at(cost)
            .label(index.nodes[call].span, "this call")
            .help("remove this cost; or, to keep it, put `#[no_cost]` on the statement that it describes")
        })
    }
}
