//! Leaves a kept instruction with only what is true of every copy that it stands for.

use itertools::Itertools;

use crate::ir::{
    Attachments, Attribute, Attrs, Body, Call, CallKind, Context, GlobalId, InstId, Metadata, Op, Tail,
};
use crate::text::metadata::Node;

/// How the attributes start that only promise something of a value. Any other may change the call.
const PROMISES: [&str; 5] = ["noundef", "nonnull", "dereferenceable", "range(", "nofpclass("];

/// The attachments that are only promises or hints, the commonest first. A back end may require any other, as
/// that of BPF does `!llvm.preserve.access.index`.
const OPTIONAL_METADATA: [&str; 25] = [
    "tbaa",
    "noalias",
    "alias.scope",
    "noundef",
    "range",
    "nonnull",
    "align",
    "DIAssignID",
    "nosanitize",
    "prof",
    "annotation",
    "callees",
    "captures",
    "dereferenceable",
    "dereferenceable_or_null",
    "fpmath",
    "invariant.group",
    "invariant.load",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
    "noalias.addrspace",
    "nofpclass",
    "nontemporal",
    "tbaa.struct",
    "unpredictable",
];

/// The attachments that must be the same in two instructions for one to stand for both.
#[inline]
pub(super) fn required_metadata(context: &Context, list: Attachments) -> Attachments {
    let is_optional = |kind| OPTIONAL_METADATA.iter().any(|it| it.as_bytes() == context.symbols.get(kind));
    if context.metadata.attachments(list).iter().all(|it| is_optional(it.kind)) {
        return Attachments::NONE;
    }
    context.without_attachments(list, &OPTIONAL_METADATA)
}

/// What must be the same in two calls for one to stand for both.
pub(super) fn without_promises(context: &Context, call: &Call) -> Call {
    let strip = |attrs| {
        filter(context, attrs, |attribute| match *attribute {
            Attribute::Single { text, .. } => {
                !PROMISES.iter().any(|start| context.symbols.get(text).starts_with(start.as_bytes()))
            }
            Attribute::Group { .. } => true,
        })
    };
    Call {
        kind: if call.kind == CallKind::Plain(Some(Tail::May)) { CallKind::Plain(None) } else { call.kind },
        result_attrs: strip(call.result_attrs),
        arg_attrs: call.arg_attrs.iter().map(|&attrs| strip(attrs)).collect(),
        ..call.clone()
    }
}

fn filter(context: &Context, attrs: Attrs, keep: impl FnMut(&Attribute) -> bool) -> Attrs {
    if attrs == Attrs::NONE {
        return attrs;
    }
    context.attributes.intern(&context.attributes.get(attrs).iter().copied().filter(keep).collect_vec())
}

pub(super) fn weaken(context: &Context, body: &mut Body, kept: InstId, copy: InstId) {
    let copy = body[copy].clone();
    let kept = body.inst_mut(kept);
    kept.flags &= copy.flags;
    if kept.attachments != copy.attachments {
        let [own, other] = [kept.attachments, copy.attachments].map(|it| context.metadata.attachments(it));
        let common = own.iter().copied().filter(|it| other.contains(it)).collect_vec();
        kept.attachments = context.metadata.intern_attachments(&common);
    }
    let common = |own, other| filter(context, own, |it| context.attributes.get(other).contains(it));
    match (&mut kept.op, copy.op) {
        (Op::Load(own), Op::Load(other)) | (Op::Store(own), Op::Store(other)) => {
            own.align = own.align.min(other.align);
        }
        (Op::Call(own), Op::Call(other)) => {
            if own.kind != other.kind {
                own.kind = CallKind::Plain(None);
            }
            own.result_attrs = common(own.result_attrs, other.result_attrs);
            for (own, other) in own.arg_attrs.iter_mut().zip(other.arg_attrs) {
                *own = common(*own, other);
            }
        }
        _ => {}
    }
}

/// The scope and the line stay only if all copies have them. Line 0 tells a debugger that there is none.
pub(super) fn common_location(
    context: &Context,
    function: GlobalId,
    locations: impl Iterator<Item = Option<Metadata>> + Clone,
) -> Option<Metadata> {
    if let Ok(only) = locations.clone().all_equal_value() {
        return only;
    }
    let common = |field| {
        let values = locations.clone().map(|it| Some(Node::of(context, it?).field(field)?.text()));
        values.into_iter().all_equal_value().ok()
    };
    let text = match (common("scope").flatten(), common("inlinedAt")) {
        (Some(scope), Some(caller)) => {
            let line = common("line").flatten().unwrap_or(b"0");
            let inlined = caller.map_or_else(Vec::new, |caller| [b", inlinedAt: ", caller].concat());
            [b"!DILocation(line: ", line, b", scope: ", scope, &inlined, b")"].concat()
        }
        _ => {
            let Metadata::Node(scope) = context.attachment(context[function].attachments, "dbg")? else {
                return None;
            };
            format!("!DILocation(line: 0, scope: !{})", scope.0).into_bytes()
        }
    };
    Some(Metadata::Inline(context.symbols.intern(&text)))
}
