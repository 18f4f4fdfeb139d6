(* Twin of integrate.lam. The state is a record, whose floats OCaml does not box. *)
type state = { x : float; v : float }

let simpson f low high steps =
  let h = (high -. low) /. float steps and sum = ref 0.0 in
  for i = 0 to steps - 1 do
    let x = low +. float i *. h in
    sum := !sum +. (f x +. 4.0 *. f (x +. h /. 2.0) +. f (x +. h))
  done;
  !sum *. h /. 6.0

let polynomial coefficients x = List.fold_left (fun sum c -> sum *. x +. c) 0.0 coefficients
let advance slope h s = { x = s.x +. h *. slope.x; v = s.v +. h *. slope.v }

let rec runge_kutta f s h steps =
  if steps = 0 then s
  else
    let a = f s in
    let b = f (advance a (h /. 2.0) s) in
    let c = f (advance b (h /. 2.0) s) in
    let d = f (advance c h s) in
    let next = s |> advance a (h /. 6.0) |> advance b (h /. 3.0) |> advance c (h /. 3.0) |> advance d (h /. 6.0) in
    runge_kutta f next h (steps - 1)

let () =
  let n = int_of_string Sys.argv.(1) and steps = int_of_string Sys.argv.(2) in
  List.iter (fun f -> Printf.printf "%.6f\n" (simpson (fun x -> simpson (fun y -> f (x *. y)) 0.0 x n) 0.0 2.0 n))
    [ polynomial [ 1.0; -2.0; 0.5; 3.0 ]; (fun x -> 1.0 /. (1.0 +. x *. x)); sqrt ];
  List.iter (fun mu ->
    let s = runge_kutta (fun { x; v } -> { x = v; v = mu *. (1.0 -. x *. x) *. v -. x }) { x = 1.0; v = 0.0 } 0.0001 steps in
    Printf.printf "%.6f %.6f\n" s.x s.v) [ 0.5; 2.0 ]
