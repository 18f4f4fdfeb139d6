//! Collects what the program shares with C, so that the emitter needs nothing of the typed tree.

use crate::check::tree::{Function, Pattern, PatternKind, Program, Role};
use crate::ir::interface::{CStruct, Export, ExportParam, Interface};
use crate::options::HeaderFacts;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub fn interface(checked: &Program, facts: &HeaderFacts) -> Interface {
    let mut headers = IndexSet::new();
    let mut structs = FxHashMap::default();
    for (index, block) in checked.extern_blocks_in_order() {
        let header = facts.include(index, &block.binding.header.value);
        for &decl in &block.structs {
            if let Some(foreign) = checked.types.decls[decl].as_c_struct() {
                structs.insert(decl, CStruct { name: facts.struct_name(&foreign.c_name), header: header.clone() });
            }
        }
        // The standard modules name the runtime's headers, which all generated C includes anyway.
        if !checked.types.modules[block.module].standard {
            headers.insert(header.first_path);
        }
    }
    let exports = checked.functions.iter().filter(|function| function.role == Role::Export).map(export).collect();
    let (record_parameters, assumptions) = (facts.record_parameters.clone(), facts.assumptions.clone());
    Interface { headers: headers.into_iter().collect(), structs, record_parameters, assumptions, exports }
}

fn export(function: &Function) -> Export {
    Export {
        name: function.name,
        doc: function.doc.clone(),
        params: function.lambda.params.iter().map(|pattern| export_param(function, pattern)).collect(),
        result: function.lambda.result,
    }
}

fn export_param(function: &Function, pattern: &Pattern) -> ExportParam {
    let name = match pattern.kind {
        PatternKind::Bind(local, _) => Some(function.locals[local].name),
        _ => None,
    };
    ExportParam { name, ty: pattern.ty }
}
