//! Macro calls in a body.

use syn::punctuated::Punctuated;

use super::bodies::Body;
use super::tokens::{self, name};
use crate::index::{Form, Hint, HintKind, Kind, NodeId, Type};

/// These run their arguments once.
const EAGER_MACROS: [&str; 13] = [
    "print",
    "println",
    "eprint",
    "eprintln",
    "format",
    "write",
    "writeln",
    "vec",
    "dbg",
    "assert",
    "assert_eq",
    "assert_ne",
    "matches",
];

fn last_name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default()
}

impl Body<'_, '_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> (Kind, Vec<NodeId>) {
        if tokens::is_ours(&call.path, "cost") {
            return (Kind::Cost(self.place.inside(call)), Vec::new());
        }
        if self.reader.model_block(call, self.place) || tokens::is_ours(&call.path, "predict") {
            return (Kind::Other, Vec::new());
        }
        let own = last_name(call);
        let listed =
            call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated).map(Vec::from_iter);
        let repeated =
            |_| call.parse_body_with(Punctuated::<syn::Expr, syn::Token![;]>::parse_terminated).map(Vec::from_iter);
        let Ok(arguments) = listed.or_else(repeated) else {
            return (Kind::Macro(format!("{own}!"), tokens::words(call.tokens.clone(), false)), Vec::new());
        };
        let arguments: Vec<&syn::Expr> = arguments.iter().collect();
        if EAGER_MACROS.contains(&own.as_str()) {
            return (if own == "vec" { Kind::Made(Type::named("Vec")) } else { Kind::Other }, self.all(&arguments));
        }
        let deferred = self.node(Some(self.place.span(&call.path)), true, |body| {
            let (label, children) = body.enclosed(None, (false, false), |body| body.all(&arguments));
            (Kind::Deferred(label, "a macro's arguments"), children)
        });
        (Kind::Macro(format!("{own}!"), Vec::new()), vec![deferred])
    }

    /// Adds what the kind of a macro's node does not say. The node has its hints by now.
    pub(super) fn describe_macro(&mut self, id: NodeId, call: &syn::Macro) {
        let (looping, body) = (self.target(None, false), self.target(None, true));
        let (nodes, own) = (&mut self.reader.index.nodes, last_name(call));
        let node = &mut nodes[id];
        match (own.as_str(), &node.children[..]) {
            ("vec", _) if matches!(node.kind, Kind::Made(_)) => {
                let is_repeated = call.tokens.clone().into_iter().any(|token| tokens::is_punct(&token, ';'));
                node.form = if is_repeated { Form::Repeat } else { Form::List };
            }
            ("write" | "writeln", &[target, ..]) => nodes[target].form = Form::MutableBorrow,
            // The model is of a release build.
            ("cfg", _) if call.tokens.to_string() == "debug_assertions" => {
                node.kind = Kind::Literal("false".into(), Type::named("bool"));
            }
            ("debug_assert" | "debug_assert_eq" | "debug_assert_ne", _) if node.hint(HintKind::Trips).is_none() => {
                node.hints.push(Hint { kind: Some(HintKind::NoCost), span: node.span, arguments: Vec::new() });
            }
            _ => node.form = Form::Macro { looping, body },
        }
    }
}
