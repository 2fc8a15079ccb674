-- An invented tea and kitchen shop. To renew the sample: rm shop.sqlite && sqlite3 shop.sqlite < shop.sql
PRAGMA page_size = 1024;

CREATE TABLE categories (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO categories VALUES (1, 'Tea'), (2, 'Coffee'), (3, 'Pots'), (4, 'Biscuits');

CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT NOT NULL);
INSERT INTO suppliers VALUES
    (1, 'Mistvale Gardens', 'India'),
    (2, 'Kiln and Cinder', 'Japan'),
    (3, 'Altura Roasters', 'Colombia'),
    (4, 'Oatfield Bakery', 'Ireland');

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    category_id INTEGER NOT NULL REFERENCES categories,
    supplier_id INTEGER NOT NULL REFERENCES suppliers,
    price DECIMAL(8, 2) NOT NULL,
    stock INTEGER NOT NULL,
    discontinued BOOLEAN NOT NULL
);
INSERT INTO products VALUES
    (1, 'Monsoon Breakfast', 1, 1, 8.5, 120, 0),
    (2, 'Silver Needle Tin', 1, 1, 24, 18, 0),
    (3, 'Roasted Twig Tea', 1, 2, 11, 45, 0),
    (4, 'Highland Espresso', 2, 3, 14.25, 80, 0),
    (5, 'Evening Decaf', 2, 3, 12, 0, 1),
    (6, 'Iron Teapot', 3, 2, 89, 7, 0),
    (7, 'Glazed Dripper', 3, 2, 32, 22, 0),
    (8, 'Copper Kettle', 3, 2, 145, 3, 0),
    (9, 'Ginger Thins', 4, 4, 4.75, 200, 0),
    (10, 'Oat Rounds', 4, 4, 3.5, 150, 0);

CREATE TABLE employees (
    id INTEGER PRIMARY KEY,
    first_name TEXT NOT NULL,
    last_name TEXT NOT NULL,
    role TEXT NOT NULL,
    hired DATE NOT NULL,
    salary INTEGER NOT NULL,
    reports_to INTEGER REFERENCES employees
);
INSERT INTO employees VALUES
    (1, 'Maren', 'Holt', 'Owner', '2015-03-02', 72000, NULL),
    (2, 'Tomas', 'Ekwall', 'Sales lead', '2018-09-17', 51000, 1),
    (3, 'Priya', 'Nandan', 'Sales assistant', '2021-05-10', 38000, 2),
    (4, 'Joel', 'Abara', 'Sales assistant', '2023-01-23', 36500, 2),
    (5, 'Wen', 'Sorley', 'Bookkeeper', '2019-11-04', 44000, 1);

CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT NOT NULL, country TEXT NOT NULL, email TEXT);
INSERT INTO customers VALUES
    (1, 'Harbour Light Cafe', 'Bergen', 'Norway', 'orders@harbourlight.example'),
    (2, 'The Reading Room', 'Leeds', 'England', 'tea@readingroom.example'),
    (3, 'Hotel Alder', 'Oslo', 'Norway', 'kitchen@alder.example'),
    (4, 'Pastelaria Lume', 'Porto', 'Portugal', NULL),
    (5, 'Northgate Canteen', 'York', 'England', 'stock@northgate.example'),
    (6, 'Café Zéphyr', 'Lyon', 'France', 'bonjour@zephyr.example'),
    (7, 'Dune Kiosk', 'Skagen', 'Denmark', NULL);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    employee_id INTEGER NOT NULL REFERENCES employees,
    ordered DATE NOT NULL,
    shipped DATE,
    status TEXT NOT NULL
);
INSERT INTO orders VALUES
    (994, 5, 3, '2024-01-15', '2024-01-17', 'delivered'),
    (995, 4, 2, '2024-02-20', '2024-02-29', 'delivered'),
    (996, 2, 3, '2024-03-11', '2024-03-12', 'delivered'),
    (997, 6, 4, '2024-04-22', '2024-04-25', 'delivered'),
    (998, 3, 2, '2024-06-03', '2024-06-04', 'delivered'),
    (999, 5, 4, '2024-07-16', '2024-07-24', 'delivered'),
    (1000, 4, 3, '2024-09-09', '2024-09-11', 'delivered'),
    (1001, 1, 2, '2024-10-07', '2024-10-09', 'delivered'),
    (1002, 2, 3, '2024-10-21', '2024-10-22', 'delivered'),
    (1003, 3, 2, '2024-11-12', '2024-11-18', 'delivered'),
    (1004, 1, 4, '2024-12-02', '2024-12-03', 'delivered'),
    (1005, 4, 3, '2024-12-16', NULL, 'cancelled'),
    (1006, 5, 3, '2025-01-13', '2025-01-15', 'delivered'),
    (1007, 6, 2, '2025-01-28', '2025-02-04', 'delivered'),
    (1008, 2, 4, '2025-02-10', '2025-02-11', 'delivered'),
    (1009, 1, 3, '2025-03-03', '2025-03-05', 'delivered'),
    (1010, 3, 1, '2025-03-19', '2025-03-24', 'shipped'),
    (1011, 6, 3, '2025-04-01', NULL, 'open'),
    (1012, 1, 4, '2025-04-08', NULL, 'open');

CREATE TABLE order_items (
    order_id INTEGER NOT NULL REFERENCES orders,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
INSERT INTO order_items VALUES
    (994, 3, 8), (994, 10, 15),
    (995, 5, 10),
    (996, 2, 3), (996, 9, 10),
    (997, 4, 6), (997, 7, 1),
    (998, 6, 3),
    (999, 3, 12), (999, 5, 6),
    (1000, 4, 5), (1000, 10, 8),
    (1001, 4, 12), (1001, 9, 20),
    (1002, 1, 6), (1002, 6, 2), (1002, 10, 10),
    (1003, 1, 30), (1003, 2, 4), (1003, 5, 8),
    (1004, 4, 15),
    (1005, 7, 3),
    (1006, 1, 24), (1006, 10, 40),
    (1007, 2, 2), (1007, 3, 5), (1007, 7, 4),
    (1008, 3, 6), (1008, 9, 12),
    (1009, 4, 18), (1009, 7, 2),
    (1010, 1, 20), (1010, 6, 5),
    (1011, 4, 9),
    (1012, 4, 10), (1012, 9, 25);
