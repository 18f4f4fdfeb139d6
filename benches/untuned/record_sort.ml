(* Twin of record_sort.lam, comparing fields at their known types. *)
type employee = { id : int; name : string; department : int; age : int; salary : float }

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound

let hire id =
  let name = String.init (4 + random 6) (fun _ -> Char.chr (97 + random 26)) in
  let department = random 40 in
  let age = 20 + random 45 in
  { id; name; department; age; salary = float (random 1000000) /. 8.0 }

let report staff = Printf.printf "%d\n" (Array.fold_left (fun sum e -> (sum * 31 + e.id) mod 1000000007) 0 staff)

let () =
  let staff = Array.init (int_of_string Sys.argv.(1)) hire in
  Array.stable_sort (fun a b ->
    if a.department <> b.department then Int.compare a.department b.department
    else if a.age <> b.age then Int.compare b.age a.age
    else String.compare a.name b.name) staff;
  report staff;
  Array.stable_sort (fun a b -> String.compare a.name b.name) staff;
  report staff;
  Array.stable_sort (fun a b -> Float.compare b.salary a.salary) staff;
  report staff
