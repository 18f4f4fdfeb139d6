(* Twin of examples/nbody.lam. *)

type body = {
  mutable x : float; mutable y : float; mutable z : float;
  mutable vx : float; mutable vy : float; mutable vz : float;
  mass : float;
}

let solar_mass = 4.0 *. Float.pi *. Float.pi
let days = 365.24

let make_body x y z vx vy vz mass =
  { x; y; z; vx = vx *. days; vy = vy *. days; vz = vz *. days; mass = mass *. solar_mass }

let solar_system () =
  let sun = make_body 0.0 0.0 0.0 0.0 0.0 0.0 1.0 in
  let planets = [
    make_body 4.84143144246472082945 (-1.16032004402742839362) (-1.03622044471123109494e-1)
      1.66007664274403694959e-3 7.69901118419740425025e-3 (-6.90460016972063023554e-5) 9.54791938424326609124e-4;
    make_body 8.34336671824457987790 4.12479856412430479374 (-4.03523417114321381099e-1)
      (-2.76742510726862411081e-3) 4.99852801234917238946e-3 2.30417297573763929463e-5 2.85885980666130812119e-4;
    make_body 12.8943695621391310164 (-15.1111514016986312525) (-2.23307578892655734264e-1)
      2.96460137564761618037e-3 2.37847173959480950187e-3 (-2.96589568540237556131e-5) 4.36624404335156298062e-5;
    make_body 15.3796971148509165498 (-25.9193146099879641146) 1.79258772950371181757e-1
      2.68067772490389322511e-3 1.62824170038242295431e-3 (-9.51592254519715870971e-5) 5.15138902046611451304e-5;
  ] in
  planets |> List.iter (fun p ->
    sun.vx <- sun.vx -. p.vx *. p.mass /. solar_mass;
    sun.vy <- sun.vy -. p.vy *. p.mass /. solar_mass;
    sun.vz <- sun.vz -. p.vz *. p.mass /. solar_mass);
  Array.of_list (sun :: planets)

let advance bodies dt =
  let last = Array.length bodies - 1 in
  for i = 0 to last do
    let a = bodies.(i) in
    for j = i + 1 to last do
      let b = bodies.(j) in
      let dx = a.x -. b.x and dy = a.y -. b.y and dz = a.z -. b.z in
      let squared = dx *. dx +. dy *. dy +. dz *. dz in
      let pull = dt /. (squared *. sqrt squared) in
      let on_a = b.mass *. pull and on_b = a.mass *. pull in
      a.vx <- a.vx -. dx *. on_a;
      a.vy <- a.vy -. dy *. on_a;
      a.vz <- a.vz -. dz *. on_a;
      b.vx <- b.vx +. dx *. on_b;
      b.vy <- b.vy +. dy *. on_b;
      b.vz <- b.vz +. dz *. on_b
    done
  done;
  for i = 0 to last do
    let b = bodies.(i) in
    b.x <- b.x +. dt *. b.vx;
    b.y <- b.y +. dt *. b.vy;
    b.z <- b.z +. dt *. b.vz
  done

let energy bodies =
  let total = ref 0.0 and last = Array.length bodies - 1 in
  for i = 0 to last do
    let a = bodies.(i) in
    total := !total +. 0.5 *. a.mass *. (a.vx *. a.vx +. a.vy *. a.vy +. a.vz *. a.vz);
    for j = i + 1 to last do
      let b = bodies.(j) in
      let dx = a.x -. b.x and dy = a.y -. b.y and dz = a.z -. b.z in
      total := !total -. a.mass *. b.mass /. sqrt (dx *. dx +. dy *. dy +. dz *. dz)
    done
  done;
  !total

let () =
  let bodies = solar_system () in
  Printf.printf "%.9f\n" (energy bodies);
  for _ = 1 to int_of_string Sys.argv.(1) do advance bodies 0.01 done;
  Printf.printf "%.9f\n" (energy bodies)
