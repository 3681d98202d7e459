//! Merges a step into its reader. On the CPU every step costs a store, so fewer steps run faster.

use super::{Block, Id, Op, QuickMap, Step};

/// Leaves the steps that it absorbs for the pruning pass.
pub fn fuse(body: &mut Block) {
    let mut uses = QuickMap::default();
    body.each_read(&mut |id| *uses.entry(*id).or_default() += 1);
    fuse_block(body, &uses);
}

fn fuse_block(block: &mut Block, uses: &QuickMap<Id, usize>) {
    let mut definitions: QuickMap<Id, (Op, Vec<Id>)> = QuickMap::default();
    for step in &mut block.steps {
        for inner in step.blocks_mut() {
            fuse_block(inner, uses);
        }
        let Step::Apply { out, op, args } = step else { continue };
        let source = |id: Id| definitions.get(&id).map(|(op, args)| (*op, &args[..], uses[&id] == 1));
        while let Some(fused) = merge(*op, args, source) {
            (*op, *args) = fused;
        }
        definitions.insert(*out, (*op, args.clone()));
    }
}

/// `source` gives the step that defines an id, and whether it has only this reader. A product with
/// other readers stays apart, so that all of them see one rounded value.
fn merge<'a>(
    op: Op,
    args: &[Id],
    source: impl Fn(Id) -> Option<(Op, &'a [Id], bool)>,
) -> Option<(Op, Vec<Id>)> {
    Some(match (op, args, source(args[0]), args.get(1).and_then(|id| source(*id))) {
        (Op::Add, &[a, _], _, Some((Op::Neg, &[b], true))) => (Op::Sub, vec![a, b]),
        (Op::Add, &[_, a], Some((Op::Neg, &[b], true)), _) => (Op::Sub, vec![a, b]),
        (Op::Add, &[_, c], Some((Op::Mul, &[a, b], true)), _) => (Op::MulAdd, vec![a, b, c]),
        (Op::Add, &[c, _], _, Some((Op::Mul, &[a, b], true))) => (Op::MulAdd, vec![a, b, c]),
        (Op::Sub, &[_, c], Some((Op::Mul, &[a, b], true)), _) => (Op::MulSub, vec![a, b, c]),
        (Op::Sub, &[c, _], _, Some((Op::Mul, &[a, b], true))) => (Op::NegMulAdd, vec![a, b, c]),
        (Op::Select, &[_, c, d], Some((Op::Not, &[flag], _)), _) => (Op::Select, vec![flag, d, c]),
        (Op::Select, &[_, c, d], Some((Op::Less, &[a, b], _)), _) => (Op::SelectLess, vec![a, b, c, d]),
        (Op::Select, &[_, c, d], Some((Op::LessEqual, &[a, b], _)), _) => {
            (Op::SelectLessEqual, vec![a, b, c, d])
        }
        (Op::Select, &[_, c, d], Some((Op::Equal, &[a, b], _)), _) => (Op::SelectEqual, vec![a, b, c, d]),
        (Op::And, &[c, _], _, Some((test, &[a, b], _))) if let Some(op) = and_with(test) => {
            (op, vec![a, b, c])
        }
        (Op::And, &[_, c], Some((test, &[a, b], _)), _) if let Some(op) = and_with(test) => {
            (op, vec![a, b, c])
        }
        _ => return None,
    })
}

fn and_with(comparison: Op) -> Option<Op> {
    match comparison {
        Op::Less => Some(Op::AndLess),
        Op::LessEqual => Some(Op::AndLessEqual),
        Op::Equal => Some(Op::AndEqual),
        _ => None,
    }
}
