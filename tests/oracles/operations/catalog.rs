//! Every operation, with the conditions that LangRef gives for poison, in plain arithmetic.

use itertools::iproduct;

use super::form::{Form, Vectors};
use super::scalar::{BOOL, DOUBLE, FLOAT, FLOATS, QUAD, Scalar, WIDTHS, X87};

const IS_NEGATIVE: &str = "%holds = icmp slt $a %a, 0";

pub fn integers() -> Vec<Form> {
    WIDTHS.into_iter().flat_map(|width| [int_instructions(width), int_intrinsics(width)]).flatten().collect()
}

pub fn floats() -> Vec<Form> {
    FLOATS.into_iter().flat_map(|ty| [float_instructions(ty), float_intrinsics(ty)]).flatten().collect()
}

fn binary(op: &str, ty: Scalar, result: Scalar) -> Form {
    let (op, predicate) = op.split_once(' ').unwrap_or((op, ""));
    Form::new(&[ty, ty], result, format!("%r = {op} $flags {predicate} $a %a, %b"))
}

fn select(ty: Scalar) -> Form {
    let plain = Form::new(&[BOOL, ty, ty], ty, "%r = select $a %a, $b %b, $c %c");
    Form { keeps_nans: true, vectors: Vectors::Interpreted, ..plain }
}

fn shifts_too_far(width: u32) -> String {
    format!("%holds = icmp ugt $b %b, {}", width - 1)
}

fn int_instructions(width: u32) -> Vec<Form> {
    let ty = Scalar::Int(width);
    let mut forms = vec![binary("and", ty, ty), binary("xor", ty, ty), select(ty)];
    for op in ["add", "sub", "mul"] {
        let plain = binary(op, ty, ty);
        let wraps = |extend| {
            format!(
                "%x = {extend} $a %a to i256\n%y = {extend} $a %b to i256\n%z = {extend} $a %r to i256\n\
                 %exact = {op} i256 %x, %y\n%holds = icmp ne i256 %exact, %z"
            )
        };
        let (nuw, nsw) = (plain.flagged("nuw", wraps("zext")), plain.flagged("nsw", wraps("sext")));
        forms.extend([nuw.flagged("nuw nsw", wraps("sext")), nuw, nsw, plain]);
    }
    let is_not_undone_by = |inverse| format!("%x = {inverse} $a %r, %b\n%holds = icmp ne $a %x, %a");
    let shift = |op| binary(op, ty, ty).poison_if(shifts_too_far(width));
    forms.extend(["shl", "lshr", "ashr"].map(shift));
    forms.extend(
        [("shl", "nuw", "lshr"), ("shl", "nsw", "ashr"), ("lshr", "exact", "shl"), ("ashr", "exact", "shl")]
            .map(|(op, flag, inverse)| shift(op).flagged(flag, is_not_undone_by(inverse))),
    );
    let unsigned = |op| Form { is_undefined: Form::divides_by_zero, ..binary(op, ty, ty) };
    let signed = |op| Form { is_undefined: Form::divides_by_zero_or_overflows, ..binary(op, ty, ty) };
    forms.extend([unsigned("urem"), signed("srem")]);
    for plain in [unsigned("udiv"), signed("sdiv")] {
        forms.extend([plain.flagged("exact", is_not_undone_by("mul")), plain]);
    }
    let or = binary("or", ty, ty);
    forms.extend([or.flagged("disjoint", "%x = and $a %a, %b\n%holds = icmp ne $a %x, 0"), or]);
    for predicate in ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] {
        let plain = binary(&format!("icmp {predicate}"), ty, BOOL);
        forms.extend([plain.flagged("samesign", "%x = xor $a %a, %b\n%holds = icmp slt $a %x, 0"), plain]);
    }
    forms
}

fn int_intrinsics(width: u32) -> Vec<Form> {
    let ty = Scalar::Int(width);
    let call = |name: &str, arity, immediate| {
        Form::intrinsic(&format!("{name}.#a"), &[ty; 3][..arity], ty, immediate)
    };
    let mut forms = vec![call("ctpop", 1, None), call("bitreverse", 1, None)];
    forms.extend(width.is_multiple_of(16).then(|| call("bswap", 1, None)));
    forms.extend(["fshl", "fshr"].map(|name| call(name, 3, None)));
    let total = ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
    forms.extend(total.map(|name| call(name, 2, None)));
    forms.extend(["sshl.sat", "ushl.sat"].map(|name| call(name, 2, None).poison_if(shifts_too_far(width))));
    for (name, special) in [("abs", 1u128 << (width - 1)), ("ctlz", 0), ("cttz", 0)] {
        forms.push(call(name, 1, Some(("i1", "false"))));
        forms.push(
            call(name, 1, Some(("i1", "true"))).poison_if(format!("%holds = icmp eq $a %a, {special}")),
        );
    }
    for (name, result) in iproduct!(["scmp", "ucmp"], [2, 65]) {
        forms.push(Form::intrinsic(&format!("{name}.#r.#a"), &[ty, ty], Scalar::Int(result), None));
    }
    for hint in [call("expect", 2, None), call("expect.with.probability", 2, Some(("double", "0.5")))] {
        forms.push(Form { vectors: Vectors::Invalid, ..hint });
    }
    for (op, (field, result)) in
        iproduct!(["sadd", "uadd", "ssub", "usub", "smul", "umul"], [(0, ty), (1, BOOL)])
    {
        let (pair, name) = ("{ $a, $i1 }", format!("@llvm.{op}.with.overflow.#a"));
        let code =
            format!("%pair = call {pair} {name}($a %a, $a %b)\n%r = extractvalue {pair} %pair, {field}");
        let declaration = format!("declare {pair} {name}($a, $a)");
        forms.push(Form { declaration, ..Form::new(&[ty, ty], result, code) });
    }
    forms
}

/// The form as it is, with `nnan`, and with `ninf`.
fn with_fast_math(plain: Form) -> [Form; 3] {
    let ruling_out = |flags, test: &dyn Fn(char) -> String| {
        let values = ['a', 'b', 'c'].into_iter().zip(&plain.operands).chain([('r', &plain.result)]);
        let floats = values.filter(|(_, ty)| matches!(ty, Scalar::Float(_)));
        floats.fold(plain.clone(), |form, (name, _)| form.flagged(flags, test(name)))
    };
    let nnan = ruling_out("nnan", &|x| format!("%holds = fcmp uno ${x} %{x}, %{x}"));
    // Only an infinity is a number that, less itself, is not one.
    let ninf = ruling_out("ninf", &|x| {
        format!(
            "%less = fsub ${x} %{x}, %{x}\n%was = fcmp ord ${x} %{x}, %{x}\n\
             %is = fcmp ord ${x} %less, %less\n%holds = xor i1 %was, %is"
        )
    });
    [plain, nnan, ninf]
}

fn float_instructions(ty: Scalar) -> Vec<Form> {
    let mut forms = vec![select(ty)];
    forms.extend(with_fast_math(Form { keeps_nans: true, ..Form::new(&[ty], ty, "%r = fneg $flags $a %a") }));
    for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        forms.extend(with_fast_math(binary(op, ty, ty)));
    }
    forms.extend(with_fast_math(binary("fcmp ult", ty, BOOL)));
    let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ule une uno true".split(' ');
    forms.extend(predicates.map(|predicate| binary(&format!("fcmp {predicate}"), ty, BOOL)));
    forms
}

fn float_intrinsics(ty: Scalar) -> Vec<Form> {
    let call = |name: &str, arity| Form::intrinsic(&format!("{name}.#a"), &[ty; 3][..arity], ty, None);
    let mut forms =
        vec![call("fma", 3), Form { is_supported: ty == FLOAT || ty == DOUBLE, ..call("sqrt", 1) }];
    forms.extend(with_fast_math(Form { keeps_nans: true, ..call("fabs", 1) }));
    forms.push(Form { keeps_nans: true, ..call("copysign", 2) });
    forms.extend(
        ["floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"].map(|name| call(name, 1)),
    );

    let bits = ty.bits();
    for ((stem, wins, merge), (ending, if_nan)) in iproduct!(
        [("minimum", "olt", "or"), ("maximum", "ogt", "and")],
        [("", "%b, $a %a"), ("num", "%a, $a %b")]
    ) {
        // Merging the bits of equal operands picks the right zero.
        let by_comparing = format!(
            "%x = bitcast $a %a to {bits}\n%y = bitcast $a %b to {bits}\n%z = {merge} {bits} %x, %y\n\
             %merged = bitcast {bits} %z to $a\n%wins = fcmp {wins} $a %a, %b\n\
             %winner = select i1 %wins, $a %a, $a %b\n%equal = fcmp oeq $a %a, %b\n\
             %ordered = select i1 %equal, $a %merged, $a %winner\n%second = fcmp uno $a %b, %b\n\
             %unordered = select i1 %second, $a {if_nan}\n%either = fcmp uno $a %a, %b\n\
             %r = select i1 %either, $a %unordered, $a %ordered"
        );
        let stand_in = (ty == X87 || ty == QUAD).then_some(by_comparing);
        forms.push(Form { stand_in, ..call(&format!("{stem}{ending}"), 2) });
    }

    let are_equal_but_not_the_same = format!(
        "%x = bitcast $a %a to {bits}\n%y = bitcast $a %b to {bits}\n%unlike = icmp ne {bits} %x, %y\n\
         %equal = fcmp oeq $a %a, %b\n%holds = and i1 %unlike, %equal"
    );
    let is_signaling = |name| format!("%holds = call i1 @llvm.is.fpclass.#a($a %{name}, i32 1)");
    let free_if = vec![are_equal_but_not_the_same, is_signaling('a'), is_signaling('b')];
    forms.extend(["minnum", "maxnum"].map(|name| Form { free_if: free_if.clone(), ..call(name, 2) }));

    let fusing_matters = format!(
        "%fused = call $a @llvm.fma.#a($a %a, $a %b, $a %c)\n%product = fmul $a %a, %b\n\
         %sum = fadd $a %product, %c\n%x = bitcast $a %fused to {bits}\n%y = bitcast $a %sum to {bits}\n\
         %holds = icmp ne {bits} %x, %y"
    );
    forms.push(Form { free_if: vec![fusing_matters], ..call("fmuladd", 3) });
    for mask in (0..10).map(|bit| 1 << bit).chain([0, 0x1f8, 0x3ff]) {
        forms.push(Form::intrinsic("is.fpclass.#a", &[ty], BOOL, Some(("i32", &mask.to_string()))));
    }
    forms
}

pub fn casts() -> Vec<Form> {
    let cast = |op: &str, from, to| Form::new(&[from], to, format!("%r = {op} $flags $a %a to $r"));
    let (ints, mut forms) = (WIDTHS.map(Scalar::Int), Vec::new());
    for (narrow, wide) in iproduct!(ints, ints).filter(|(narrow, wide)| narrow.width() < wide.width()) {
        let (trunc, zext) = (cast("trunc", wide, narrow), cast("zext", narrow, wide));
        let loses = |extend| format!("%x = {extend} $r %r to $a\n%holds = icmp ne $a %x, %a");
        forms.extend([trunc.flagged("nuw", loses("zext")), trunc.flagged("nsw", loses("sext")), trunc]);
        forms.extend([zext.flagged("nneg", IS_NEGATIVE), zext, cast("sext", narrow, wide)]);
    }
    for (narrow, wide) in iproduct!(FLOATS, FLOATS).filter(|(narrow, wide)| narrow.width() < wide.width()) {
        forms.extend(with_fast_math(cast("fptrunc", wide, narrow)));
        forms.extend(with_fast_math(cast("fpext", narrow, wide)));
    }
    for (int, float) in iproduct!(ints, FLOATS) {
        let unsigned = cast("uitofp", int, float);
        forms.extend([unsigned.flagged("nneg", IS_NEGATIVE), unsigned, cast("sitofp", int, float)]);
        let half = 2f64.powi(int.width() as i32 - 1);
        forms.push(cast("fptoui", float, int).poison_if(truncates_outside(float, 0.0, 2.0 * half)));
        forms.push(cast("fptosi", float, int).poison_if(truncates_outside(float, -half, half)));
    }
    forms
}

/// `%a` without its fraction is not in `start..end`. Where `start - 1` rounds to `start`, nothing lies between.
fn truncates_outside(ty: Scalar, start: f64, end: f64) -> String {
    let widen = if ty == QUAD { "bitcast" } else { "fpext" };
    let (start, end) = (start.to_bits(), end.to_bits());
    format!(
        "%x = {widen} $a %a to fp128\n%one = fpext double 1.0 to fp128\n\
         %start = fpext double 0x{start:016X} to fp128\n%end = fpext double 0x{end:016X} to fp128\n\
         %before = fsub fp128 %start, %one\n%under = fcmp olt fp128 %x, %start\n\
         %far = fcmp ole fp128 %x, %before\n%low = and i1 %under, %far\n\
         %high = fcmp uge fp128 %x, %end\n%holds = or i1 %low, %high"
    )
}

/// Operations across lanes. The vectors come from integers and go back to them, which tests `bitcast` too.
pub fn lanes() -> Vec<Form> {
    let mut forms = Vec::new();
    for lane in [BOOL, Scalar::Int(7), Scalar::Int(8), Scalar::Int(32), FLOAT] {
        let (whole, index, vector) = (Scalar::Int(4 * lane.width()), Scalar::Int(4), format!("<4 x {lane}>"));
        let mut add = |operands: &[Scalar], result, code: String, poison_if: Option<&str>| {
            let code = format!("%x = bitcast $a %a to {vector}\n{code}");
            let poison_if = poison_if.into_iter().map(str::to_owned).collect();
            forms.push(Form {
                poison_if,
                keeps_nans: true,
                vectors: Vectors::Invalid,
                ..Form::new(operands, result, code)
            });
        };
        let misses = Some("%holds = icmp uge $b %b, 4");
        let (second, back) =
            (format!("%y = bitcast $b %b to {vector}"), format!("%r = bitcast {vector} %z to $r"));
        add(&[whole, index], lane, format!("%r = extractelement {vector} %x, $b %b"), misses);
        add(
            &[whole, index, lane],
            whole,
            format!("%z = insertelement {vector} %x, $c %c, $b %b\n{back}"),
            misses,
        );
        add(
            &[whole, whole, BOOL],
            whole,
            format!("{second}\n%z = select i1 %c, {vector} %x, {vector} %y\n{back}"),
            None,
        );
        for mask in ["zeroinitializer", "<i32 3, i32 4, i32 7, i32 0>"] {
            let shuffle = format!("%z = shufflevector {vector} %x, {vector} %y, <4 x i32> {mask}");
            add(&[whole, whole], whole, format!("{second}\n{shuffle}\n{back}"), None);
        }
        let pair = Scalar::Int(2 * lane.width());
        let regroup = format!("%z = bitcast {vector} %x to <2 x $r>\n%r = extractelement <2 x $r> %z, $b %b");
        add(&[whole, BOOL], pair, regroup, None);
    }
    forms
}
