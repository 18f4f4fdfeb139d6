(* Twin of template.lam. *)

let modulus = 1000003

let total_by items weigh = List.fold_left (fun sum item -> (sum + weigh item) mod modulus) 0 items

let rec iterate value times step = if times = 0 then value else iterate (step value) (times - 1) step

(* ---- *)
type expr_0 =
  | Const_0 of int
  | Var_0
  | Neg_0 of expr_0
  | Add_0 of expr_0 * expr_0
  | Mul_0 of expr_0 * expr_0

type event_0 =
  | Deposit_0 of int
  | Withdraw_0 of int
  | Fee_0 of string * int
  | Close_0

type account_0 = {
  owner_0 : string;
  balance_0 : int;
  open_0 : bool;
}

let rec grow_0 depth seed =
  if depth = 0 then (if seed mod 2 = 0 then Const_0 (seed mod 5) else Var_0)
  else
    let left = grow_0 (depth - 1) (seed * 3 mod 1001) in
    match seed mod 3 with
    | 0 -> Neg_0 left
    | 1 -> Add_0 (left, grow_0 (depth - 1) (seed + 1))
    | _ -> Mul_0 (left, grow_0 (depth - 1) (seed + 2))

let rec simplify_0 e =
  match e with
  | Neg_0 (Neg_0 inner) -> simplify_0 inner
  | Add_0 (Const_0 0, other) -> simplify_0 other
  | Add_0 (a, b) -> Add_0 (simplify_0 a, simplify_0 b)
  | Mul_0 (Const_0 1, other) -> simplify_0 other
  | Mul_0 (a, b) -> Mul_0 (simplify_0 a, simplify_0 b)
  | _ -> e

let rec evaluate_0 e x =
  match e with
  | Const_0 n -> n
  | Var_0 -> x
  | Neg_0 inner -> 1001 - evaluate_0 inner x mod 1001
  | Add_0 (a, b) -> (evaluate_0 a x + evaluate_0 b x) mod modulus
  | Mul_0 (a, b) -> evaluate_0 a x * evaluate_0 b x mod modulus

let event_of_0 n =
  match n mod 7 with
  | 0 | 1 | 2 -> Deposit_0 n
  | 3 | 4 -> Withdraw_0 (n / 2)
  | 5 -> Fee_0 ("late", n mod 1001)
  | _ -> Close_0

let apply_0 account event =
  match event with
  | Deposit_0 amount -> { account with balance_0 = account.balance_0 + amount }
  | Withdraw_0 amount when amount <= account.balance_0 -> { account with balance_0 = account.balance_0 - amount }
  | Withdraw_0 _ -> account
  | Fee_0 (reason, amount) -> { account with balance_0 = account.balance_0 + String.length reason + amount }
  | Close_0 -> { account with open_0 = false }

let amount_0 event =
  match event with
  | Deposit_0 amount | Withdraw_0 amount -> Some amount
  | Fee_0 (_, amount) -> Some (amount + 1001)
  | Close_0 -> None

let audit_0 events =
  let start = { owner_0 = "owner"; balance_0 = 1001; open_0 = true } in
  let last = List.fold_left apply_0 start events in
  let moved = total_by events (fun event ->
    match amount_0 event with
    | Some amount -> amount
    | None -> String.length last.owner_0) in
  (if last.open_0 then last.balance_0 else 0) + moved + 7919

let run_0 seed =
  let tree = iterate (grow_0 4 seed) 2 simplify_0 in
  let events =
    List.init 8 Fun.id
    |> List.map (fun x -> evaluate_0 tree x + x)
    |> List.filter (fun n -> n mod 1001 <> 3)
    |> List.map event_of_0
  in
  (seed + audit_0 events) mod modulus

(* ---- *)
let () =
  let total = Array.length Sys.argv in
  let total = run_0 total in
  Printf.printf "%d\n" total
