(* Twin of interpreter.lam. *)

type term =
  | Literal of int
  | Variable of int
  | Plus of term * term
  | Less of term * term
  | If of term * term * term
  | Function of term
  | Apply of term * term
  | Let of term * term

type value = Number of int | Truth of bool | Closure of term * value list

let rec look_up scope index =
  match scope with
  | first :: rest -> if index = 0 then first else look_up rest (index - 1)
  | [] -> failwith "unbound variable"

let number = function Number n -> n | _ -> failwith "not a number"

let rec evaluate t scope =
  match t with
  | Literal n -> Number n
  | Variable index -> look_up scope index
  | Plus (a, b) -> Number (number (evaluate a scope) + number (evaluate b scope))
  | Less (a, b) -> Truth (number (evaluate a scope) < number (evaluate b scope))
  | If (condition, yes, no) ->
    (match evaluate condition scope with
     | Truth holds -> evaluate (if holds then yes else no) scope
     | _ -> failwith "not a truth value")
  | Function body -> Closure (body, scope)
  | Apply (callee, argument) ->
    (match evaluate callee scope with
     | Closure (body, captured) as f -> evaluate body (evaluate argument scope :: f :: captured)
     | _ -> failwith "not a function")
  | Let (bound, body) -> evaluate body (evaluate bound scope :: scope)

let fibonacci size =
  let recur step = Apply (Variable 1, Plus (Variable 0, Literal step)) in
  let add = Function (Function (Plus (Variable 2, Variable 0))) in
  let body = If (Less (Variable 0, Literal 2), Variable 0, Apply (Apply (Variable 2, recur (-1)), recur (-2))) in
  Let (add, Apply (Function body, Literal size))

let () = Printf.printf "%d\n" (number (evaluate (fibonacci (int_of_string Sys.argv.(1))) []))
