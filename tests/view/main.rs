//! Reading a module through `fnspec::view`.

mod evaluator;
mod walk;

use std::collections::HashSet;

use fnspec::view::{
    Block, ConstantKind, Flag, FloatFormat, Instruction, InstructionKind, Operation, Ordering, Tail,
    TypeKind, Value, View, Visibility,
};
use fnspec::{Datum, Ending, Entry, Interpreter, Linkage, Module, Options};

use evaluator::Evaluator;
use walk::Walk;

fn optimized(text: &[u8], force: bool) -> Module {
    let (mut module, mut options) = (Module::parse(text).unwrap(), Options::default());
    options.force = force;
    module.optimize(&options).unwrap();
    module
}

fn instructions<'m>(view: View<'m>, function: &str) -> Vec<Instruction<'m>> {
    view.function(function).unwrap().blocks().flat_map(Block::instructions).collect()
}

#[test]
fn a_back_end_on_the_view_agrees_with_the_interpreter() {
    let text = include_bytes!("machine.ll");
    let modules = [Module::parse(text).unwrap(), optimized(text, false), optimized(text, true)];
    let forced = modules[2].to_string();
    assert!(forced.contains("@repeat.spec.") && forced.contains("getelementptr ("), "{forced}");
    for x in (-30..60).chain([i64::MIN, i64::MAX, 40_000]) {
        let entry = Entry::Function { name: "run".into(), args: vec![Datum::Int(x.into())] };
        for module in &modules {
            let view = module.view().unwrap();
            let result = Evaluator::new(view).call(view.function("run").unwrap(), &[x as u64]) as i64;
            let expected = Interpreter::default().run(module, &entry).ending;
            assert_eq!(Ending::Returned(Some(Datum::Int(result.into()))), expected, "x = {x}");
        }
    }
}

#[test]
fn every_file_test_can_be_walked_before_and_after_optimizing() {
    let (mut files, mut instructions) = (0, 0);
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "ll") {
            continue;
        }
        println!("{}", path.display());
        let text = std::fs::read(&path).unwrap();
        let Ok(module) = Module::parse(&*text) else { continue };
        assert_eq!(module.view().err(), module.verify().err());
        let Ok(view) = module.view() else { continue };
        instructions += Walk::all_of(view).instructions;
        files += 1;
        if String::from_utf8_lossy(&text).contains("; error:") {
            // It is valid, so it is `optimize` that may refuse it.
            continue;
        }

        let after = optimized(&text, true);
        let reread = Module::parse(after.to_string()).unwrap();
        let [walked, written] =
            [&after, &reread].map(|module| Walk::all_of(module.view().unwrap()).instructions);
        assert_eq!(walked, written);
    }
    assert!(files > 100 && instructions > 1000, "only {instructions} instructions in {files} files");
}

#[test]
fn handles_of_different_functions_and_modules_differ() {
    let text = "define i8 @f(i8 %x) { ret i8 1 }  define i8 @g(i8 %x) { ret i8 1 }";
    let modules = [text, text].map(|text| Module::parse(text).unwrap());
    let (mut values, mut types) = (HashSet::new(), HashSet::new());
    // Each module twice, so equal handles must meet.
    for function in modules.iter().chain(&modules).flat_map(|module| module.view().unwrap().functions()) {
        let block = function.blocks().next().unwrap();
        values.extend(function.parameters().map(Value::Parameter).chain(block.terminator().operands()));
        values.extend([Value::Block(block), Value::Instruction(block.terminator())]);
        types.insert(function.ty());
    }
    assert_eq!((values.len(), types.len()), (2 * (2 * 3 + 1), 2));
}

#[test]
fn instructions_carry_their_qualifiers() {
    let module = Module::parse(
        r#"declare fastcc void @g(ptr, ...)
        define void @f(ptr %"a \22p\22", i32 %x) {
          %sum = add nsw i32 %x, 1
          %v = load atomic volatile i32, ptr %"a \22p\22" syncscope("agent") acquire, align 16
          %pair = cmpxchg weak ptr null, i32 1, i32 2 acq_rel monotonic
          %q = getelementptr inbounds i16, ptr null, i32 %x
          tail call fastcc void (ptr, ...) @g(ptr byval([2 x i8]) %q, i8 signext 1) #0 [ "deopt"(i32 %v) ]
          ret void
        }
        attributes #0 = { cold memory(argmem: read) "byval" "k\22"="v\0A" }"#,
    )
    .unwrap();
    let view = module.view().unwrap();
    let [sum, load, exchange, address, call, _] = instructions(view, "f")[..] else { panic!() };
    assert_eq!((sum.flags(), sum.to_string()), (vec![Flag::NoSignedWrap], "%sum = add nsw i32 %x, 1".into()));
    assert_eq!(address.flags(), [Flag::InBounds, Flag::NoUnsignedSignedWrap]);

    let InstructionKind::Load { pointer: Value::Parameter(pointer), access, .. } = load.kind() else {
        panic!()
    };
    assert_eq!(*pointer.name().unwrap(), *b"a \"p\"");
    assert_eq!((access.align, access.volatile, access.ordering), (Some(16), true, Some(Ordering::Acquire)));
    assert_eq!(access.scope.unwrap(), b"agent");

    let InstructionKind::CompareExchange { access, failure, .. } = exchange.kind() else { panic!() };
    assert_eq!((access.ordering, failure), (Some(Ordering::AcqRel), Ordering::Monotonic));
    assert_eq!((access.volatile, exchange.flags()), (false, vec![Flag::Weak]));

    let InstructionKind::Call(call) = call.kind() else { panic!() };
    assert_eq!((call.function(), call.tail()), (view.function("g"), Some(Tail::May)));
    assert_eq!(call.convention().unwrap(), b"fastcc");
    assert_eq!(call.function_type().to_string(), "void (ptr, ...)");
    assert!(call.bundles().eq([(&b"deopt"[..], vec![Value::Instruction(load)])]));
    let passed: Vec<_> = call.argument_attributes().collect();
    assert_eq!(passed[0].get("byval").unwrap().ty().unwrap().to_string(), "[2 x i8]");
    assert!(passed[1].has("signext") && !passed[1].has("byval"));
    let own = call.attributes();
    assert!(own.has("cold") && !own.has("byval") && own.get_string("byval").unwrap().value().is_none());
    assert_eq!(*own.get("memory").unwrap().value().unwrap(), *b"argmem: read");
    assert_eq!(*own.get_string("k\"").unwrap().value().unwrap(), *b"v\n");
}

#[test]
fn globals_and_constants_keep_every_bit() {
    let module = Module::parse(
        r#"@"\FF" = weak_odr hidden thread_local(initialexec) constant float -0.0, section "s", align 8
        @0 = private global i130 u0x20000000000000000000000000000ffff
        @field = global i8* bitcast (i32* getelementptr inbounds ([2 x i32], [2 x i32]* @far, i64 0, i64 1) to i8*)
        @far = external global [2 x i32]"#,
    )
    .unwrap();
    let [odd, wide, field, far] = module.view().unwrap().variables().collect::<Vec<_>>()[..] else {
        panic!()
    };
    let global = odd.global();
    assert_eq!((odd.name().unwrap(), global.section().unwrap()), (&b"\xff"[..], &b"s"[..]));
    assert_eq!((global.linkage(), global.visibility()), (Linkage::WeakOdr, Visibility::Hidden));
    assert_eq!(
        (global.align(), global.thread_local().unwrap()),
        (Some(8), &b"thread_local(initialexec)"[..])
    );
    assert!(odd.is_constant() && global.is_dso_local() && !far.is_constant() && !far.global().is_dso_local());
    assert_eq!(odd.initializer().unwrap().kind(), ConstantKind::Float(FloatFormat::Single, 1 << 31));

    assert_eq!((wide.name(), wide.to_string()), (None, "@0".into()));
    assert_eq!(wide.initializer().unwrap().as_integer().unwrap().to_words(), [0xffff, 0, 2]);

    let ConstantKind::Expression { operation, .. } = field.initializer().unwrap().kind() else { panic!() };
    let Operation::Cast(_, Value::Constant(inner)) = operation else { panic!() };
    let ConstantKind::Expression { operation, flags, .. } = inner.kind() else { panic!() };
    let Operation::GetElementPtr { source, pointer, .. } = operation else { panic!() };
    assert_eq!((source, pointer), (far.ty(), Value::Constant(far.global().address())));
    assert_eq!((flags[0], inner.ty()), (Flag::InBounds, field.ty()), "pointees do not show");
}

#[test]
fn sizes_are_given_only_where_the_layout_is_known() {
    let text = "%pair = type { i8, i64 }  @g = external global %pair";
    for (layout, size, offset) in
        [("", None, None), ("e-i64:64", Some(16), Some(8)), ("E-i64:32", Some(12), Some(4))]
    {
        let module = Module::parse(format!("target datalayout = \"{layout}\"\n{text}")).unwrap();
        let view = module.view().unwrap();
        let ty = view.variables().next().unwrap().ty();
        assert_eq!((ty.size(), ty.field_offset(1), ty.name()), (size, offset, Some(&b"pair"[..])));
        assert_eq!(view.index_width(0), size.map(|_| 64));
        assert_eq!(view.is_big_endian(), size.map(|_| layout.starts_with('E')));
        assert!(matches!(ty.kind(), TypeKind::Struct { fields, packed: false } if fields.len() == 2));
    }
}

#[test]
fn an_intrinsic_without_a_declaration_is_listed() {
    let module = Module::parse("define void @f() { call void @llvm.trap()  unreachable }").unwrap();
    let names: Vec<_> = module.view().unwrap().functions().map(|function| function.to_string()).collect();
    assert_eq!(names, ["@f", "@llvm.trap"]);
}

#[test]
fn exception_handling_is_not_mistaken_for_anything_else() {
    let module = Module::parse(
        "declare void @g()
        define void @f() personality ptr @g {
          invoke void @g() to label %done unwind label %dispatch
        dispatch:
          %switch = catchswitch within none [label %handler] unwind label %cleanup
        handler:
          %pad = catchpad within %switch [i32 7]
          catchret from %pad to label %done
        cleanup:
          %clean = cleanuppad within none []
          cleanupret from %clean unwind to caller
        done:
          ret void
        }",
    )
    .unwrap();
    let kinds = instructions(module.view().unwrap(), "f").into_iter().map(|inst| match inst.kind() {
        InstructionKind::Invoke { normal, unwind, .. } => format!("{normal} or {unwind}"),
        InstructionKind::CatchSwitch { handlers, unwind, .. } => format!("{handlers:?} or {unwind:?}"),
        InstructionKind::Other { opcode, operands, .. } => format!("{opcode} of {}", operands.len()),
        kind => format!("{kind:?}"),
    });
    assert_eq!(
        kinds.collect::<Vec<_>>(),
        [
            "%done or %dispatch",
            "[Block(%handler)] or Some(Block(%cleanup))",
            "catchpad of 2",
            "catchret of 2",
            "cleanuppad of 1",
            "cleanupret of 1",
            "Return(None)"
        ]
    );
}
