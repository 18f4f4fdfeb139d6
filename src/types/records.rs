//! What follows from the fields of records: how many there are in all, and whether there is a zero value.
//!
//! A few generic records can have exponentially many instances inside one another. So each declaration is summed up
//! once, in terms of its type parameters, and no question here looks at the fields of an instance:
//!
//! ```lam
//! record <'a>pair { 'a first, second; }      // 2 fields, and twice those of 'a; has a zero if 'a has
//! record <'a>quad { <<'a>pair>pair all; }    // 7 fields, and four times those of 'a
//! ```

use super::{DeclId, DeclKind, ModuleId, RecordDecl, Type, TypeKind, Types};
use crate::worklist;
use rustc_hash::FxHashSet;

/// The fields of a record, with those of the records and tuples in it. A C struct counts as one.
#[derive(Clone, Debug, Default)]
pub struct FieldCount {
    own: u32,
    /// How many times it holds each of its type parameters.
    params: Vec<u32>,
}

/// Whether a record has a zero value, if the arguments for these of its parameters have.
pub type ZeroRule = Option<Vec<u32>>;

/// A record that holds itself, and the field that closes the cycle.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub record: DeclId,
    /// The record that has the field.
    pub owner: DeclId,
    pub field: usize,
    /// The field's type as it was declared.
    pub ty: Type,
}

impl Types {
    /// Sums up every record, once all have their fields. Each field that closes a cycle is given the type
    /// `Type::ERROR`, so that nothing later goes round it.
    pub fn sum_up_records(&mut self) -> Vec<Cycle> {
        let records: Vec<_> = (0..self.decls.len()).map(DeclId::new).filter(|&id| self.decls[id].is_record()).collect();
        let mut survey = Survey::new(self);
        let counts: Vec<_> = records.iter().map(|&record| survey.count(record)).collect();
        let cycles = survey.cycles;
        for cycle in &cycles {
            self.record_mut(cycle.owner).fields[cycle.field].ty = Type::ERROR;
        }

        let mut survey = Survey::new(self);
        let zero_rules: Vec<_> = records.iter().map(|&record| survey.find_zero_rule(record)).collect();
        for ((id, field_count), zero_rule) in records.into_iter().zip(counts).zip(zero_rules) {
            let record = self.record_mut(id);
            (record.field_count, record.zero_rule) = (field_count, zero_rule);
        }
        cycles
    }

    fn record_mut(&mut self, id: DeclId) -> &mut RecordDecl {
        let DeclKind::Record(record) = &mut self.decls[id].kind else { unreachable!("it is not a record") };
        record
    }

    /// Whether a variable of this type can start without an initialiser.
    pub fn has_zero(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Exn | TypeKind::Tuple(_) | TypeKind::Function(_) | TypeKind::Param(_) | TypeKind::Var(_) => false,
            TypeKind::BoundedArray { element, .. } => self.has_zero(element),
            TypeKind::Named(decl, args) => match &self.decls[decl].kind {
                DeclKind::Record(record) => {
                    let has_zero = |&param: &u32| self.has_zero(args[param as usize]);
                    record.zero_rule.as_ref().is_some_and(|params| params.iter().all(has_zero))
                }
                kind => matches!(kind, DeclKind::Struct { nullable: true, .. }),
            },
            _ => true,
        }
    }

    /// Like `has_zero`, where a module may not make a value of another's private record.
    pub fn has_zero_in(&self, module: ModuleId, ty: Type) -> bool {
        let is_hidden = |ty| self.decl_of(ty).is_some_and(|it| it.is_record() && !it.public && it.module != module);
        let in_place = |ty| match self.kind(ty) {
            TypeKind::BoundedArray { element, .. } => vec![element],
            TypeKind::Named(decl, args) if self.is_record(ty) => {
                // What another module's `pub` record holds is that module's choice.
                let fields = self.decls[decl].fields().iter().filter(|_| self.decls[decl].module == module);
                fields.map(|field| field.ty).chain(args.iter().copied()).collect()
            }
            _ => Vec::new(),
        };
        self.has_zero(ty)
            && (self.modules[module].standard || !worklist::reachable([ty], in_place).into_iter().any(is_hidden))
    }

    /// A record's fields, with those of the records and tuples in it; at most `u32::MAX`.
    pub fn fields_in_all(&self, ty: Type) -> u32 {
        let sum = |sum: u32, count| sum.saturating_add(count);
        match self.kind(ty) {
            TypeKind::Tuple(parts) => parts.iter().map(|&part| self.fields_in_all(part)).fold(parts.len() as u32, sum),
            TypeKind::Named(decl, args) if let DeclKind::Record(record) = &self.decls[decl].kind => {
                let FieldCount { own, params } = &record.field_count;
                args.iter()
                    .zip(params)
                    .map(|(&arg, &times)| self.fields_in_all(arg).saturating_mul(times))
                    .fold(*own, sum)
            }
            _ => 0,
        }
    }
}

/// The work of `sum_up_records`. Its tables are indexed by declaration.
struct Survey<'t> {
    types: &'t Types,
    counts: Vec<Option<FieldCount>>,
    /// The records whose fields are being counted.
    open: FxHashSet<DeclId>,
    cycles: Vec<Cycle>,
    zero_rules: Vec<Option<ZeroRule>>,
}

/// A type holds this record, whose fields are being counted.
struct LeadsBack(DeclId);

impl<'t> Survey<'t> {
    fn new(types: &'t Types) -> Self {
        let (counts, zero_rules) = (vec![None; types.decls.len()], vec![None; types.decls.len()]);
        Self { types, counts, open: FxHashSet::default(), cycles: Vec::new(), zero_rules }
    }

    fn count(&mut self, record: DeclId) -> FieldCount {
        if let Some(known) = &self.counts[record.index()] {
            return known.clone();
        }
        let decl = &self.types.decls[record];
        let mut count = FieldCount { own: decl.fields().len() as u32, params: vec![0; decl.params.len()] };
        self.open.insert(record);
        for (index, field) in decl.fields().iter().enumerate() {
            if let Err(LeadsBack(start)) = self.add_fields(field.ty, 1, &mut count) {
                self.cycles.push(Cycle { record: start, owner: record, field: index, ty: field.ty });
            }
        }
        self.open.remove(&record);
        if decl.as_c_struct().is_some() {
            count.own = 0;
        }
        self.counts[record.index()].insert(count).clone()
    }

    /// Adds the fields that are inside a value of this type, `times` over.
    fn add_fields(&mut self, ty: Type, times: u32, count: &mut FieldCount) -> Result<(), LeadsBack> {
        let add = |total: &mut u32, amount: u32| *total = total.saturating_add(amount.saturating_mul(times));
        let (inner, parts) = match self.types.kind(ty) {
            _ if self.types.size(ty) > Types::SIZE_LIMIT => return Ok(()),
            TypeKind::Param(param) => {
                add(&mut count.params[param as usize], 1);
                return Ok(());
            }
            TypeKind::Tuple(parts) => (FieldCount { own: parts.len() as u32, params: vec![1; parts.len()] }, parts),
            TypeKind::Named(decl, _) if self.open.contains(&decl) => return Err(LeadsBack(decl)),
            TypeKind::Named(decl, args) if self.types.is_record(ty) => (self.count(decl), args),
            _ => return Ok(()),
        };
        add(&mut count.own, inner.own);
        for (&part, held) in parts.iter().zip(inner.params).filter(|&(_, held)| held > 0) {
            self.add_fields(part, times.saturating_mul(held), count)?;
        }
        Ok(())
    }

    fn find_zero_rule(&mut self, id: DeclId) -> ZeroRule {
        if let Some(known) = &self.zero_rules[id.index()] {
            return known.clone();
        }
        let DeclKind::Record(record) = &self.types.decls[id].kind else { return None };
        // A record may hold itself in an array with bounds. Its zero value would never end, so it has none.
        self.zero_rules[id.index()] = Some(None);
        let mut params = Vec::new();
        let has_zero = record.foreign.is_some()
            || !record.has_defaults && record.fields.iter().all(|field| self.may_have_zero(field.ty, &mut params));
        params.sort_unstable();
        params.dedup();
        self.zero_rules[id.index()].insert(has_zero.then_some(params)).clone()
    }

    /// Whether a type has a zero value if some type parameters have. Adds those to `params`.
    fn may_have_zero(&mut self, ty: Type, params: &mut Vec<u32>) -> bool {
        match self.types.kind(ty) {
            _ if self.types.size(ty) > Types::SIZE_LIMIT => false,
            TypeKind::Param(param) => {
                params.push(param);
                true
            }
            TypeKind::BoundedArray { element, .. } => self.may_have_zero(element, params),
            TypeKind::Named(decl, args) if self.types.is_record(ty) => self
                .find_zero_rule(decl)
                .is_some_and(|needed| needed.iter().all(|&param| self.may_have_zero(args[param as usize], params))),
            _ => self.types.has_zero(ty),
        }
    }
}
