(* Twin of stack_vm.lam. *)
type value = Nil | Flag of bool | Whole of int | Real of float
type op = Push of value | Load of int | Add | Sub | Less | Unless of int | Call of int | Return | Halt

let add a b = match a, b with
  | Whole x, Whole y -> Whole (x + y)
  | Real x, Real y -> Real (x +. y)
  | Whole x, Real y | Real y, Whole x -> Real (float x +. y)
  | _ -> failwith "not numbers"

let whole = function Whole n -> n | _ -> failwith "not whole"

let run code =
  let stack = Array.make 1024 Nil in
  let rec go pc sp base frames =
    match code.(pc) with
    | Push v -> stack.(sp) <- v; go (pc + 1) (sp + 1) base frames
    | Load slot -> stack.(sp) <- stack.(base + slot); go (pc + 1) (sp + 1) base frames
    | Add -> stack.(sp - 2) <- add stack.(sp - 2) stack.(sp - 1); go (pc + 1) (sp - 1) base frames
    | Sub -> stack.(sp - 2) <- Whole (whole stack.(sp - 2) - whole stack.(sp - 1)); go (pc + 1) (sp - 1) base frames
    | Less -> stack.(sp - 2) <- Flag (whole stack.(sp - 2) < whole stack.(sp - 1)); go (pc + 1) (sp - 1) base frames
    | Unless target -> go (match stack.(sp - 1) with Nil | Flag false -> target | _ -> pc + 1) (sp - 1) base frames
    | Call target -> go target sp (sp - 1) ((pc + 1, base) :: frames)
    | Return -> (match frames with
        | (back, outer) :: rest -> stack.(base) <- stack.(sp - 1); go back (base + 1) outer rest
        | [] -> failwith "no frame")
    | Halt -> stack.(sp - 1) in
  go 0 0 0 []

let () =
  let n = int_of_string Sys.argv.(1) in
  let code = [|
    Push (Whole n); Call 3; Halt; Load 0; Push (Whole 2); Less; Unless 11; Load 0; Push (Real 0.5); Add; Return;
    Load 0; Push (Whole 1); Sub; Call 3; Load 0; Push (Whole 2); Sub; Call 3; Add; Return |] in
  match run code with Real x -> Printf.printf "%.1f\n" x | _ -> ()
